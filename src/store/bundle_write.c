/* bundle_write.c - writing a backup or an archive. */
#include <endian.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/io.h"
#include "model/wire.h"
#include "store/bundle.h"

enum {
    BLOCK_BYTES = 1 << 20
};

struct bundle_writer {
    char *path;
    char *unfinished_path; /* NULL once no file is there */
    const char *kind;
    int fd;
    GChecksum *checksum;
    struct buf block;
};

static enum err_code put(struct bundle_writer *writer, const void *bytes, size_t length,
                         struct err *err)
{
    g_checksum_update(writer->checksum, bytes, (gssize)length);
    if (!io_write_all(writer->fd, bytes, length))
        return err_sys(err, "cannot write %s", writer->path);
    return ERR_NONE;
}

static enum err_code flush_block(struct bundle_writer *writer, struct err *err)
{
    struct buf *block = &writer->block;
    if (block->len == 0)
        return ERR_NONE;
    uLongf length = compressBound(block->len);
    AUTO_FREE Bytef *packed = xmalloc(length);
    if (compress(packed, &length, (const Bytef *)block->data, block->len) != Z_OK)
        return err_set(err, ERR_SYSTEM, "cannot compress %s", writer->path);
    uint32_t lengths[] = {htobe32((uint32_t)length), htobe32((uint32_t)block->len)};
    buf_truncate(block, 0);
    TRY(put(writer, lengths, sizeof lengths, err));
    return put(writer, packed, length, err);
}

static enum err_code add_item(struct bundle_writer *writer, const BundleItem *item, struct err *err)
{
    uint32_t length = htobe32((uint32_t)bundle_item__get_packed_size(item));
    buf_add(&writer->block, &length, sizeof length);
    wire_pack(&writer->block, item);
    return writer->block.len >= BLOCK_BYTES ? flush_block(writer, err) : ERR_NONE;
}

enum err_code bundle_create(const char *path, const char *kind, struct bundle_writer **writer,
                            struct err *err)
{
    AUTO_FREE char *unfinished = xasprintf("%s" BUNDLE_UNFINISHED "XXXXXX", path);
    int fd = mkostemp(unfinished, O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, "cannot create %s", path);
    *writer = xmalloc(sizeof **writer);
    **writer = (struct bundle_writer){xstrdup(path), g_steal_pointer(&unfinished), kind, fd,
                                      g_checksum_new(G_CHECKSUM_SHA256)};
    AUTO_FREE char *line = xasprintf("drover %s %d " DROVER_VERSION "\n", kind, BUNDLE_FORMAT);
    enum err_code code = put(*writer, line, strlen(line), err);
    if (code)
        bundle_writer_close(writer);
    return code;
}

enum err_code bundle_add_change(void *writer, const struct change *change, struct err *err)
{
    StoredChange stored = STORED_CHANGE__INIT;
    stored.kind = change->kind;
    stored.record_kind = change->record_kind;
    stored.name = (ProtobufCBinaryData){change->name.length, (uint8_t *)change->name.data};
    stored.body = (ProtobufCBinaryData){change->body.length, (uint8_t *)change->body.data};
    stored.job_id = change->job.id;
    stored.attempt = change->job.attempt;
    stored.uid = change->job.uid;
    stored.array_id = change->job.array_id;
    stored.submit_ms = change->job.submit_ms;
    stored.end_ms = change->job.end_ms;
    stored.step = change->step;
    BundleItem item = BUNDLE_ITEM__INIT;
    item.change = &stored;
    return add_item(writer, &item, err);
}

enum err_code bundle_add_manifest(struct bundle_writer *writer, const Manifest *manifest,
                                  struct err *err)
{
    BundleItem item = BUNDLE_ITEM__INIT;
    item.manifest = (Manifest *)manifest;
    return add_item(writer, &item, err);
}

static enum err_code seal(struct bundle_writer *writer, struct err *err)
{
    TRY(flush_block(writer, err));
    TRY(put(writer, BUNDLE_END, strlen(BUNDLE_END), err));
    uint8_t digest[BUNDLE_DIGEST_BYTES];
    g_checksum_get_digest(writer->checksum, digest, &(gsize){sizeof digest});
    if (!io_write_all(writer->fd, digest, sizeof digest) || fsync(writer->fd) < 0)
        return err_sys(err, "cannot write %s", writer->path);
    /* So that it is read back from the disk, and not from memory. */
    posix_fadvise(writer->fd, 0, 0, POSIX_FADV_DONTNEED);
    return ERR_NONE;
}

enum err_code bundle_finish(struct bundle_writer *writer, struct err *err)
{
    TRY(seal(writer, err));
    AUTO_BUNDLE struct bundle written = BUNDLE_INIT;
    TRY(bundle_open(&written, writer->unfinished_path, writer->kind, err));
    TRY(bundle_read(&written, NULL, NULL, err));
    if (rename(writer->unfinished_path, writer->path) < 0)
        return err_sys(err, "cannot create %s", writer->path);
    g_clear_pointer(&writer->unfinished_path, free);
    g_autofree char *folder = g_path_get_dirname(writer->path);
    return io_sync_folder(folder, err);
}

void bundle_writer_close(struct bundle_writer **writer)
{
    struct bundle_writer *closing = g_steal_pointer(writer);
    if (!closing)
        return;
    if (closing->unfinished_path)
        unlink(closing->unfinished_path);
    io_close(&closing->fd);
    g_checksum_free(closing->checksum);
    buf_free(&closing->block);
    free(closing->unfinished_path);
    free(closing->path);
    free(closing);
}
