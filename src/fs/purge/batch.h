/* batch.h - some of one user's files that are due, or that went into quarantine together.
 *
 *     due.MS/ or held.MS/    in the user's vault, named for when it was made
 *         N.list             a PurgeList
 *         N/                 in a held batch, the user's: that list's files, each named by its slot
 *         terms              there only once the owner has been told
 *
 * Records have a checksum, and are replaced whole. A batch has one thread.
 */
#ifndef FS_PURGE_BATCH_H
#define FS_PURGE_BATCH_H

#include <glib.h>

#include "base/arena.h"
#include "fs/purge/purge_list.h"
#include "fs/root.h"

enum batch_kind {
    BATCH_DUE,
    BATCH_HELD,
};

struct batch {
    char *name; /* NULL unless it is open */
    enum batch_kind kind;
    uint32_t uid;
    int vault;
    int fd;
    GArray *lists; /* their numbers, as uint32_t, when it was opened; then those written since */
    bool has_terms;
    int64_t told_ms;
    int64_t until_ms;
};

void batch_close(struct batch *batch);
#define AUTO_BATCH __attribute__((cleanup(batch_close)))

/* Both fill a zeroed batch, which is to be closed whatever the outcome. */
MUST_USE enum err_code batch_make(const struct root *root, uint32_t uid, enum batch_kind kind,
                                  struct batch *batch, struct err *err);
MUST_USE enum err_code batch_open(const struct root *root, uint32_t uid, const char *name,
                                  struct batch *batch, struct err *err);

/* Adds the names of the user's batches of a kind, newest first. */
MUST_USE enum err_code batch_list_names(const struct root *root, uint32_t uid, enum batch_kind kind,
                                        struct strlist *names, struct err *err);

/* `*list` is NULL if it has been removed meanwhile. ERR_DAMAGED if it is not as it was written. */
MUST_USE enum err_code batch_read_list(const struct batch *batch, uint32_t number,
                                       struct arena *arena, PurgeList **list, struct err *err);

/* In a held batch it is on disk when this returns. A due list that is lost costs only a new notice.
 */
MUST_USE enum err_code batch_write_list(struct batch *batch, uint32_t number, const PurgeList *list,
                                        struct err *err);
MUST_USE enum err_code batch_write_terms(struct batch *batch, int64_t told_ms, int64_t until_ms,
                                         struct err *err);

/* The folder of a held list's files. They set errno. */
int batch_make_slots(const struct batch *batch, uint32_t number);
int batch_open_slots(const struct batch *batch, uint32_t number);

/* Fails, and keeps the list, if anything is still in its slots. */
MUST_USE enum err_code batch_remove_list(const struct batch *batch, uint32_t number,
                                         struct err *err);

/* For a list that holds no more files. Whatever its owner has put in its slots goes to their gate,
 * where it is purged like any other file. */
MUST_USE enum err_code batch_clear_list(const struct batch *batch, uint32_t number,
                                        struct err *err);

/* Does nothing while it has a list. */
void batch_remove_if_empty(const struct batch *batch);

#endif
