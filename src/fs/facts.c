#include "fs/facts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/io.h"

enum {
    BLOCK_BYTES = 512,
    FOLDER_FLAGS = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

static int64_t nanoseconds(struct statx_timestamp time)
{
    const int64_t most_s = INT64_MAX / NS_PER_S - 1;
    return GREATER(-most_s, LESSER(time.tv_sec, most_s)) * NS_PER_S + time.tv_nsec;
}

static bool read_with(int folder, const char *name, int flags, struct facts *facts)
{
    struct statx found;
    flags |= AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH);
    if (statx(folder, name, flags, STATX_BASIC_STATS, &found) < 0)
        return false;
    *facts = (struct facts){
        .device = makedev(found.stx_dev_major, found.stx_dev_minor),
        .inode = found.stx_ino,
        .bytes = found.stx_size,
        .disk_bytes = found.stx_blocks * BLOCK_BYTES,
        .atime_ns = nanoseconds(found.stx_atime),
        .mtime_ns = nanoseconds(found.stx_mtime),
        .ctime_ns = nanoseconds(found.stx_ctime),
        .mode = found.stx_mode,
        .uid = found.stx_uid,
        .gid = found.stx_gid,
        .links = found.stx_nlink,
        .is_mount = found.stx_attributes & (STATX_ATTR_MOUNT_ROOT | STATX_ATTR_AUTOMOUNT),
    };
    return true;
}

bool facts_read(int folder, const char *name, struct facts *facts)
{
    return read_with(folder, name, 0, facts);
}

bool facts_read_afresh(int folder, const char *name, struct facts *facts)
{
    return read_with(folder, name, AT_STATX_FORCE_SYNC, facts);
}

int64_t facts_newest_ns(const struct facts *facts)
{
    return GREATER(facts->atime_ns, GREATER(facts->mtime_ns, facts->ctime_ns));
}

bool facts_is_gone(int error)
{
    return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ESTALE;
}

/* Only its owner and root may read a folder without moving its access time. */
static int open_quietly(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | FOLDER_FLAGS | O_NOATIME);
    return fd < 0 && errno == EPERM ? openat(parent, name, O_RDONLY | FOLDER_FLAGS) : fd;
}

int facts_open_folder(int parent, const char *name, struct facts *facts)
{
    AUTO_CLOSE int fd = open_quietly(parent, name);
    if (fd < 0 || !facts_read(fd, "", facts))
        return -1;
    errno = EXDEV;
    return facts->is_mount && strcmp(name, ".") != 0 ? -1 : io_take(&fd);
}

static int open_step(int parent, const char *name)
{
    struct facts above;
    struct facts facts;
    AUTO_CLOSE int fd = openat(parent, name, O_PATH | FOLDER_FLAGS);
    if (fd < 0 || !facts_read(parent, "", &above) || !facts_read(fd, "", &facts))
        return -1;
    errno = EXDEV;
    return facts.is_mount || facts.device != above.device ? -1 : io_take(&fd);
}

/* Linux before 5.6 has no openat2, and some containers forbid it. */
static int open_piece(int top, char *piece)
{
    struct open_how how = {.flags = O_PATH | FOLDER_FLAGS,
                           .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    int fd = (int)syscall(SYS_openat2, top, piece, &how, sizeof how);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
        return fd;
    for (int parent = top; piece && parent >= 0; parent = fd) {
        int next = open_step(parent, strsep(&piece, "/"));
        io_close(&fd);
        fd = next;
    }
    return fd;
}

int facts_open_beneath(int top, const char *path)
{
    if (!*path)
        return openat(top, ".", O_PATH | FOLDER_FLAGS);
    int fd = -1;
    for (int parent = top; *path && parent >= 0; parent = fd) {
        char piece[PATH_MAX];
        size_t length = strnlen(path, sizeof piece);
        if (length == sizeof piece)
            while (--length > 0 && path[length] != '/')
                continue;
        memcpy(piece, path, length);
        piece[length] = '\0';
        path += length + (path[length] == '/');
        int next = open_piece(parent, piece);
        io_close(&fd);
        fd = next;
    }
    return fd;
}

bool facts_list(int folder, size_t most, struct strlist *names)
{
    AUTO_CLOSE int fd = open_quietly(folder, ".");
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return false;
    io_take(&fd);
    const struct dirent *entry = NULL;
    for (errno = 0; most > 0 && (entry = readdir(stream)); errno = 0)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            strlist_add(names, entry->d_name);
            most--;
        }
    int error = errno;
    closedir(stream);
    errno = error;
    return !error;
}
