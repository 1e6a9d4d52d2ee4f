/* bundle_read.c - checking and reading a backup or an archive. */
#include <endian.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "model/wire.h"
#include "store/bundle.h"

enum {
    LONGEST_LINE = 127,
    END_BYTES = sizeof BUNDLE_END - 1,
    READ_BYTES = 1 << 20,
    LARGEST_BLOCK = 512 << 20,
};

struct reading {
    const struct bundle *bundle;
    transfer_fn *visit;
    void *context;
    struct arena *arena; /* for the manifest, if that is wanted */
    Manifest *manifest;
};

static enum err_code damaged(const struct bundle *bundle, const char *how, struct err *err)
{
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s", bundle->path, how);
}

static enum err_code read_at(const struct bundle *bundle, int64_t at, void *bytes, size_t length,
                             struct err *err)
{
    ssize_t got = pread(bundle->fd, bytes, length, at);
    if (got < 0)
        return err_sys(err, "cannot read %s", bundle->path);
    return (size_t)got == length ? ERR_NONE : damaged(bundle, "it was cut short", err);
}

static enum err_code check_sum(const struct bundle *bundle, struct err *err)
{
    uint8_t end[END_BYTES + BUNDLE_DIGEST_BYTES] = {0};
    if (bundle->blocks_end >= bundle->blocks_begin)
        TRY(read_at(bundle, bundle->blocks_end, end, sizeof end, err));
    if (memcmp(end, BUNDLE_END, END_BYTES) != 0)
        return damaged(bundle, "it was cut short, or its end was altered", err);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    AUTO_FREE uint8_t *bytes = xmalloc(READ_BYTES);
    int64_t covered = bundle->blocks_end + END_BYTES;
    for (int64_t at = 0; at < covered; at += READ_BYTES) {
        int64_t length = LESSER(covered - at, READ_BYTES);
        TRY(read_at(bundle, at, bytes, (size_t)length, err));
        g_checksum_update(checksum, bytes, length);
    }
    g_checksum_get_digest(checksum, bytes, &(gsize){BUNDLE_DIGEST_BYTES});
    if (memcmp(bytes, end + END_BYTES, BUNDLE_DIGEST_BYTES) != 0)
        return damaged(bundle, "it was altered, and does not match its checksum", err);
    return ERR_NONE;
}

/* A newer release's backup may hold what this one would drop. An archive is only ever read. */
static enum err_code check_version(const struct bundle *bundle, const char *kind, const char *words,
                                   struct err *err)
{
    uint64_t format = 0;
    if (!number_scan(&words, &format) || *words++ != ' ')
        return damaged(bundle, "its first line is malformed", err);
    if (format > BUNDLE_FORMAT ||
        (g_str_equal(kind, BUNDLE_BACKUP) && strverscmp(words, DROVER_VERSION) > 0))
        return err_set(err, ERR_UNSUPPORTED,
                       "%s is from a newer release (Drover %s, format %llu), and this is Drover "
                       "%s, which reads up to format %d; use the newer one",
                       bundle->path, words, (unsigned long long)format, DROVER_VERSION,
                       BUNDLE_FORMAT);
    return ERR_NONE;
}

/* Gives what follows the kind in its first line, or NULL if it is of another. */
static char *read_line(int fd, const char *kind, char line[LONGEST_LINE + 1])
{
    AUTO_FREE char *start = xasprintf("drover %s ", kind);
    if (pread(fd, line, LONGEST_LINE, 0) < 0 || !text_starts_with(line, start))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return line + strlen(start);
}

bool bundle_is_kind(const char *path, const char *kind)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read_line(fd, kind, (char[LONGEST_LINE + 1]){0});
}

enum err_code bundle_open(struct bundle *bundle, const char *path, const char *kind,
                          struct err *err)
{
    *bundle = (struct bundle){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    if (bundle->fd < 0 || fstat(bundle->fd, &status) < 0)
        return err_sys(err, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return err_set(err, ERR_INVALID, "%s is not a plain file", path);
    char line[LONGEST_LINE + 1] = "";
    const char *version = read_line(bundle->fd, kind, line);
    if (!version)
        return err_set(err, ERR_INVALID, "%s is not a Drover %s, or its start is damaged", path,
                       kind);
    bundle->blocks_begin = (int64_t)strlen(line) + 1;
    bundle->blocks_end = status.st_size - END_BYTES - BUNDLE_DIGEST_BYTES;
    TRY(check_sum(bundle, err));
    return check_version(bundle, kind, version, err);
}

void bundle_close(struct bundle *bundle)
{
    io_close(&bundle->fd);
}

static enum err_code read_item(struct reading *reading, const void *bytes, size_t length,
                               struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const BundleItem *item = wire_unpack(&arena, &bundle_item__descriptor, bytes, length);
    if (!item)
        return damaged(reading->bundle, "an item is malformed", err);
    if (item->manifest && reading->arena)
        reading->manifest = wire_copy(reading->arena, item->manifest);
    const StoredChange *stored = item->change;
    if (!stored || !reading->visit)
        return ERR_NONE;
    struct change change = {(enum change_kind)stored->kind,
                            (enum record_kind)stored->record_kind,
                            {stored->name.data, stored->name.len},
                            {stored->body.data, stored->body.len},
                            {stored->job_id, stored->attempt, stored->uid, stored->array_id,
                             stored->submit_ms, stored->end_ms},
                            stored->step};
    return reading->visit(reading->context, &change, err);
}

static enum err_code read_items(struct reading *reading, const uint8_t *bytes, size_t left,
                                struct err *err)
{
    while (left > 0) {
        uint32_t length = 0;
        memcpy(&length, bytes, LESSER(left, sizeof length));
        size_t whole = sizeof length + be32toh(length);
        if (whole > left)
            return damaged(reading->bundle, "an item runs past its block", err);
        TRY(read_item(reading, bytes + sizeof length, whole - sizeof length, err));
        bytes += whole;
        left -= whole;
    }
    return ERR_NONE;
}

static enum err_code read_block(struct reading *reading, int64_t *at, struct err *err)
{
    const struct bundle *bundle = reading->bundle;
    uint32_t lengths[2];
    TRY(read_at(bundle, *at, lengths, sizeof lengths, err));
    *at += (int64_t)sizeof lengths;
    uint32_t packed_length = be32toh(lengths[0]);
    uLongf plain_length = be32toh(lengths[1]);
    if (packed_length > bundle->blocks_end - *at || plain_length > LARGEST_BLOCK)
        return damaged(bundle, "a block is too long", err);
    AUTO_FREE Bytef *packed = xmalloc(packed_length + 1UL);
    AUTO_FREE Bytef *plain = xmalloc(plain_length + 1);
    TRY(read_at(bundle, *at, packed, packed_length, err));
    *at += packed_length;
    if (uncompress(plain, &plain_length, packed, packed_length) != Z_OK)
        return damaged(bundle, "a block cannot be unpacked", err);
    return read_items(reading, plain, plain_length, err);
}

static enum err_code read_blocks(struct reading *reading, struct err *err)
{
    for (int64_t at = reading->bundle->blocks_begin; at < reading->bundle->blocks_end;)
        TRY(read_block(reading, &at, err));
    return ERR_NONE;
}

enum err_code bundle_read(const struct bundle *bundle, transfer_fn *visit, void *context,
                          struct err *err)
{
    return read_blocks(&(struct reading){bundle, visit, context}, err);
}

enum err_code bundle_read_manifest(const struct bundle *bundle, struct arena *arena,
                                   Manifest **manifest, struct err *err)
{
    struct reading reading = {bundle, .arena = arena};
    TRY(read_blocks(&reading, err));
    *manifest = reading.manifest;
    return *manifest ? ERR_NONE : damaged(bundle, "it has no manifest", err);
}
