/* bundle.h - a backup or an archive: one private, compressed file of items, with a checksum.
 *
 *     drover KIND FORMAT RELEASE\n
 *     blocks, each two big-endian 32-bit lengths (packed, plain) and a zlib stream of items
 *     \nend\n and the SHA-256 of all before it
 *
 * Every format keeps the first line and the end, so that damage is told from a newer release.
 */
#ifndef STORE_BUNDLE_H
#define STORE_BUNDLE_H

#include "model/bundle.pb-c.h"
#include "store/transfer.h"

#define BUNDLE_BACKUP "backup"
#define BUNDLE_ARCHIVE "archive"
#define BUNDLE_ARCHIVE_SUFFIX ".drover-archive"
#define BUNDLE_UNFINISHED ".unfinished-" /* in the name of one that is being written */
#define BUNDLE_END "\nend\n"

enum {
    BUNDLE_FORMAT = 1,
    BUNDLE_DIGEST_BYTES = 32,
};

struct bundle_writer;

/* The caller owns the result. Nothing is at `path` until it is finished. */
MUST_USE enum err_code bundle_create(const char *path, const char *kind,
                                     struct bundle_writer **writer, struct err *err);

/* A transfer_fn, whose context is the writer. */
MUST_USE enum err_code bundle_add_change(void *writer, const struct change *change,
                                         struct err *err);
MUST_USE enum err_code bundle_add_manifest(struct bundle_writer *writer, const Manifest *manifest,
                                           struct err *err);

/* Syncs it, reads it back, and only then gives it its name. */
MUST_USE enum err_code bundle_finish(struct bundle_writer *writer, struct err *err);

/* Removes the file unless it was finished. *writer may be NULL. */
void bundle_writer_close(struct bundle_writer **writer);
#define AUTO_BUNDLE_WRITER __attribute__((cleanup(bundle_writer_close)))

struct bundle {
    const char *path; /* borrowed */
    int fd;
    int64_t blocks_begin;
    int64_t blocks_end;
};

/* clang-format off */
#define BUNDLE_INIT {.fd = -1}
/* clang-format on */

/* Refuses a file that is cut, altered, or too new. It must be closed even then. */
MUST_USE enum err_code bundle_open(struct bundle *bundle, const char *path, const char *kind,
                                   struct err *err);
void bundle_close(struct bundle *bundle);
#define AUTO_BUNDLE __attribute__((cleanup(bundle_close)))

/* By its first words alone. */
bool bundle_is_kind(const char *path, const char *kind);

/* From the start, each time. `visit` may be NULL. */
MUST_USE enum err_code bundle_read(const struct bundle *bundle, transfer_fn *visit, void *context,
                                   struct err *err);

/* Reads all of it too. The manifest lives in the arena. */
MUST_USE enum err_code bundle_read_manifest(const struct bundle *bundle, struct arena *arena,
                                            Manifest **manifest, struct err *err);

#endif
