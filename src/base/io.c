#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

void io_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(io_take(fd));
    errno = saved;
}

int io_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

bool io_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

enum err_code io_read_all(int fd, const char *name, size_t limit, struct buf *out, struct err *err)
{
    char piece[16384];
    for (size_t total = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        if (got < 0)
            return err_sys(err, "cannot read %s", name);
        if (got == 0)
            return ERR_NONE;
        total += (size_t)got;
        if (total > limit)
            return err_set(err, ERR_TOO_BIG, "%s is larger than the limit of %zu bytes", name,
                           limit);
        buf_add(out, piece, (size_t)got);
    }
}

enum err_code io_read_file(const char *path, size_t limit, struct buf *out, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, "cannot open %s", path);
    return io_read_all(fd, path, limit, out, err);
}

bool io_read_in_time(int fd, int patience_ms, struct buf *out)
{
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    for (;;) {
        struct pollfd watched = {fd, POLLIN};
        int ready = poll(&watched, 1, (int)GREATER(deadline_ms - clock_steady_ms(), 0));
        if (ready < 0 && errno == EINTR)
            continue;
        char piece[8192];
        ssize_t got = ready > 0 ? read(fd, piece, sizeof piece) : -1;
        if (got <= 0)
            return got == 0;
        buf_add(out, piece, (size_t)got);
    }
}

enum err_code io_open_text(const char *text, int *fd, struct err *err)
{
    AUTO_CLOSE int made = memfd_create("text", MFD_CLOEXEC);
    if (made < 0 || !io_write_all(made, text, strlen(text)) || lseek(made, 0, SEEK_SET) < 0)
        return err_sys(err, "cannot hold %zu bytes in a file", strlen(text));
    *fd = io_take(&made);
    return ERR_NONE;
}

enum err_code io_make_folders(const char *path, mode_t mode, struct err *err)
{
    AUTO_FREE char *partial = xasprintf("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return err_sys(err, "cannot create the folder %s", partial);
        *slash = '/';
    }
    return ERR_NONE;
}

enum err_code io_sync_folder(const char *path, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || fsync(fd) < 0 ? err_sys(err, "cannot sync the folder %s", path) : ERR_NONE;
}

enum err_code io_open_input(const char *path, int *fd, struct err *err)
{
    *fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (*fd >= 0 && fstat(*fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        io_close(fd);
        errno = EISDIR;
    }
    return *fd < 0 ? err_sys(err, "cannot open the input file %s", path) : ERR_NONE;
}

enum err_code io_open_output(const char *path, bool empties, bool makes_folders, int *fd,
                             struct err *err)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC | (empties ? O_TRUNC : 0);
    *fd = open(path, flags, DEFFILEMODE);
    if (*fd < 0 && errno == ENOENT && makes_folders) {
        AUTO_FREE char *copy = xstrdup(path);
        if (io_make_folders(dirname(copy), ACCESSPERMS, err) != ERR_NONE)
            return err_prefix(err, "cannot open the output file %s", path);
        *fd = open(path, flags, DEFFILEMODE);
    }
    return *fd < 0 ? err_sys(err, "cannot open the output file %s", path) : ERR_NONE;
}

struct rlimit io_raise_open_file_limit(void)
{
    struct rlimit before = {0};
    if (getrlimit(RLIMIT_NOFILE, &before) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){before.rlim_max, before.rlim_max});
    return before;
}

void io_fill_standard_descriptors(void)
{
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR);
    if (fd >= 0)
        close(fd);
}
