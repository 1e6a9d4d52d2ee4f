#include "cli/own/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

enum {
    BLOCK_BYTES = 64 * 1024
};

static off_t start_of_last_lines(int fd, off_t size, int64_t lines, off_t most)
{
    if (lines == 0)
        return size;
    off_t first = most ? GREATER(size - most, 0) : 0;
    char block[BLOCK_BYTES];
    /* The last byte ends a line, whatever it is. */
    for (off_t end = size - 1; end > first;) {
        off_t start = GREATER(end - BLOCK_BYTES, first);
        for (ssize_t at = pread(fd, block, (size_t)(end - start), start); at > 0; at--)
            if (block[at - 1] == '\n' && --lines == 0)
                return start + at;
        end = start;
    }
    return first;
}

/* The file is opened afresh each time, since only that makes NFS show what another host wrote. */
enum err_code tail_open(struct tail *tail, const char *path, int *fd, struct err *err)
{
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat file;
    if (*fd < 0 && errno == ENOENT)
        return ERR_NONE;
    if (*fd < 0 || fstat(*fd, &file) != 0)
        return err_sys(err, "cannot read %s", path);
    if (!S_ISREG(file.st_mode))
        return err_set(err, ERR_INVALID, "the output goes to %s, which is not a file", path);
    bool is_another = tail->was_seen && (file.st_dev != tail->device || file.st_ino != tail->inode);
    if (!tail->was_seen && tail->last_lines >= 0) {
        tail->offset = start_of_last_lines(*fd, file.st_size, tail->last_lines, tail->last_bytes);
    } else if (is_another || file.st_size < tail->offset) {
        tail->offset = 0;
        tail->has_restarted = true;
    }
    tail->was_seen = true;
    tail->device = file.st_dev;
    tail->inode = file.st_ino;
    tail->size = file.st_size;
    return ERR_NONE;
}

enum err_code tail_copy(struct tail *tail, const char *path, struct err *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(tail_open(tail, path, &fd, err));
    char block[BLOCK_BYTES];
    while (fd >= 0 && tail->offset < tail->size) {
        ssize_t length = pread(fd, block, sizeof block, tail->offset);
        if (length < 0)
            return err_sys(err, "cannot read %s", path);
        if (length == 0)
            break;
        if (!io_write_all(tail->to, block, (size_t)length))
            return err_sys(err, "cannot write");
        tail->offset += length;
    }
    return ERR_NONE;
}
