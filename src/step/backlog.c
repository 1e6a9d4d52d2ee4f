#include "step/backlog.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"

void backlog_free(struct backlog *backlog)
{
    io_close(&backlog->file);
    fifo_free(&backlog->memory);
}

void backlog_add(struct backlog *backlog, const void *bytes, size_t length)
{
    buf_add(fifo_tail(&backlog->memory), bytes, length);
}

uint64_t backlog_end(const struct backlog *backlog)
{
    return backlog->memory_start + fifo_length(&backlog->memory);
}

const char *backlog_peek(const struct backlog *backlog, uint64_t place, char *spare, size_t *length)
{
    if (place >= backlog->memory_start) {
        *length = (size_t)(backlog_end(backlog) - place);
        return fifo_front(&backlog->memory) + (place - backlog->memory_start);
    }
    ssize_t got =
        pread(backlog->file, spare, (size_t)LESSER(*length, backlog->memory_start - place),
              (off_t)(place - backlog->file_start));
    *length = (size_t)GREATER(got, 0);
    return got > 0 ? spare : NULL;
}

void backlog_release(struct backlog *backlog, uint64_t place)
{
    if (place < backlog->memory_start)
        return;
    io_close(&backlog->file);
    fifo_drop(&backlog->memory, (size_t)(place - backlog->memory_start));
    backlog->file_start = backlog->memory_start = place;
}

enum err_code backlog_set_aside(struct backlog *backlog, const char *folder, struct err *err)
{
    if (backlog_end(backlog) - backlog->file_start > BACKLOG_LARGEST_FILE)
        return err_set(err, ERR_TOO_BIG, "%d MiB are kept for it already",
                       BACKLOG_LARGEST_FILE >> 20);
    if (backlog->file < 0) {
        AUTO_FREE char *path = xasprintf("%s/drover-input.XXXXXX", folder);
        backlog->file = mkostemp(path, O_CLOEXEC);
        if (backlog->file < 0)
            return err_sys(err, "cannot make a file in %s", folder);
        unlink(path);
    }
    size_t length = fifo_length(&backlog->memory);
    if (lseek(backlog->file, (off_t)(backlog->memory_start - backlog->file_start), SEEK_SET) < 0 ||
        !io_write_all(backlog->file, fifo_front(&backlog->memory), length))
        return err_sys(err, "cannot write to a file in %s", folder);
    fifo_drop(&backlog->memory, length);
    backlog->memory_start += length;
    return ERR_NONE;
}
