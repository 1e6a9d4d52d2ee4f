#include "store/log_writer.h"

#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/buf.h"

enum {
    MOST_HELD_BYTES = (128 << 10) - 1 /* SQLite's own file system takes no more at once */
};

/* Each is a copy of the real one, with a few functions replaced. */
struct log_writer {
    sqlite3_vfs vfs;
    sqlite3_vfs *real_vfs;
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    bool is_holding;
    struct buf held;
    sqlite3_int64 held_from;
};

static struct log_writer *writer_of(const sqlite3_file *log)
{
    return (struct log_writer *)((char *)log->pMethods - offsetof(struct log_writer, methods));
}

static int write_held(sqlite3_file *log)
{
    struct log_writer *writer = writer_of(log);
    int length = (int)writer->held.len;
    int result = length ? writer->real->xWrite(log, writer->held.data, length, writer->held_from)
                        : SQLITE_OK;
    buf_truncate(&writer->held, 0);
    return result;
}

static int write_log(sqlite3_file *log, const void *bytes, int length, sqlite3_int64 offset)
{
    struct log_writer *writer = writer_of(log);
    struct buf *held = &writer->held;
    if (!writer->is_holding)
        return writer->real->xWrite(log, bytes, length, offset);
    bool joins = offset == writer->held_from + (sqlite3_int64)held->len &&
                 held->len + (size_t)length <= MOST_HELD_BYTES;
    int result = joins ? SQLITE_OK : write_held(log);
    if (result != SQLITE_OK)
        return result;
    if (held->len == 0)
        writer->held_from = offset;
    buf_add(held, bytes, (size_t)length);
    return SQLITE_OK;
}

/* A large commit reads back what it has written, to mend the checksums. */
static int read_log(sqlite3_file *log, void *bytes, int length, sqlite3_int64 offset)
{
    int result = write_held(log);
    return result ? result : writer_of(log)->real->xRead(log, bytes, length, offset);
}

static int sync_log(sqlite3_file *log, int flags)
{
    struct log_writer *writer = writer_of(log);
    writer->is_holding = false;
    int result = write_held(log);
    return result ? result : writer->real->xSync(log, flags);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *given)
{
    struct log_writer *writer = (struct log_writer *)vfs;
    int result = writer->real_vfs->xOpen(writer->real_vfs, name, file, flags, given);
    if (result != SQLITE_OK || !(flags & SQLITE_OPEN_WAL))
        return result;
    writer->real = file->pMethods;
    writer->methods = *file->pMethods;
    writer->methods.xWrite = write_log;
    writer->methods.xRead = read_log;
    writer->methods.xSync = sync_log;
    file->pMethods = &writer->methods;
    return SQLITE_OK;
}

struct log_writer *log_writer_new(void)
{
    struct log_writer *writer = xcalloc(1, sizeof *writer);
    writer->real_vfs = sqlite3_vfs_find(NULL);
    writer->vfs = *writer->real_vfs;
    writer->vfs.zName = xasprintf("drover-%p", (void *)writer);
    writer->vfs.xOpen = open_file;
    sqlite3_vfs_register(&writer->vfs, false);
    return writer;
}

void log_writer_free(struct log_writer *writer)
{
    if (!writer)
        return;
    sqlite3_vfs_unregister(&writer->vfs);
    free((char *)writer->vfs.zName);
    buf_free(&writer->held);
    free(writer);
}

const char *log_writer_name(const struct log_writer *writer)
{
    return writer->vfs.zName;
}

void log_writer_begin(struct log_writer *writer)
{
    writer->is_holding = true;
}

void log_writer_end(struct log_writer *writer, bool is_committed)
{
    assert(!is_committed || writer->held.len == 0);
    writer->is_holding = false;
    buf_truncate(&writer->held, 0);
}
