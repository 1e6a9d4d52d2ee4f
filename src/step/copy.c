#include "step/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/time_units.h"

enum {
    PIECE_BYTES = 64 << 10,
};

static enum err_code fill(const FileCopy *copy, int input, int file, struct err *err)
{
    char piece[PIECE_BYTES];
    uint64_t total = 0;
    for (ssize_t got = 0; (got = read(input, piece, sizeof piece)) > 0; total += (uint64_t)got)
        if (!io_write_all(file, piece, (size_t)got))
            return err_sys(err, "cannot write %s", copy->path);
    if (total != copy->size)
        return err_set(err, ERR_INVALID,
                       "%s is left as it was: %" PRIu64 " bytes came, and not %" PRIu64, copy->path,
                       total, copy->size);
    mode_t mask = umask(0);
    umask(mask);
    mode_t mode = copy->preserve ? copy->mode & ALLPERMS : copy->mode & ACCESSPERMS & ~mask;
    struct timespec times[] = {timespec_of_ns(copy->access_ns), timespec_of_ns(copy->modify_ns)};
    if (fchmod(file, mode) < 0 || (copy->preserve && futimens(file, times) < 0) || fsync(file) < 0)
        return err_sys(err, "cannot write %s", copy->path);
    return ERR_NONE;
}

static enum err_code refuse_to_replace(const FileCopy *copy, struct err *err)
{
    return err_set(err, ERR_INVALID, "%s: File exists; --force would replace it", copy->path);
}

static bool hold_the_same(const char *first_path, const char *second_path)
{
    AUTO_CLOSE int first = open(first_path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int second = open(second_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char pieces[2][PIECE_BYTES];
    for (ssize_t got = 1; got > 0;) {
        got = read(first, pieces[0], PIECE_BYTES);
        if (got < 0 || read(second, pieces[1], PIECE_BYTES) != got ||
            memcmp(pieces[0], pieces[1], (size_t)got) != 0)
            return false;
    }
    return true;
}

static enum err_code put_in_place(const FileCopy *copy, const char *draft, struct err *err)
{
    /* Network file systems lack RENAME_NOREPLACE, but have links. */
    if ((copy->replace ? rename(draft, copy->path) : link(draft, copy->path)) == 0)
        return ERR_NONE;
    if (errno != EEXIST || copy->replace)
        return err_sys(err, "cannot create %s", copy->path);
    return hold_the_same(draft, copy->path) ? ERR_NONE : refuse_to_replace(copy, err);
}

enum err_code copy_check(const FileCopy *copy, struct err *err)
{
    struct stat present;
    if (stat(copy->path, &present) < 0)
        return ERR_NONE;
    if (!S_ISREG(present.st_mode))
        return err_set(err, ERR_INVALID, "%s is there, and is not a plain file", copy->path);
    return copy->replace ? ERR_NONE : refuse_to_replace(copy, err);
}

enum err_code copy_store(const FileCopy *copy, int input, struct err *err)
{
    AUTO_FREE char *path = xstrdup(copy->path);
    AUTO_FREE char *draft = xasprintf("%s/.drover-copy.XXXXXX", dirname(path));
    AUTO_CLOSE int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return err_sys(err, "cannot create %s", copy->path);
    enum err_code code = fill(copy, input, file, err);
    io_close(&file);
    if (code == ERR_NONE)
        code = put_in_place(copy, draft, err);
    unlink(draft);
    return code;
}
