#include "fs/renames.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io.h"
#include "base/time_units.h"
#include "fs/facts.h"

struct end {
    int folder;
    const char *name;
};

typedef bool rename_fn(struct end from, struct end to);

void renames_leave_project(int folder)
{
    struct fsxattr attributes;
    if (ioctl(folder, FS_IOC_FSGETXATTR, &attributes) < 0)
        return;
    attributes.fsx_projid = 0;
    attributes.fsx_xflags |= FS_XFLAG_PROJINHERIT;
    ioctl(folder, FS_IOC_FSSETXATTR, &attributes);
}

static bool rename_plainly(struct end from, struct end to)
{
    return renameat(from.folder, from.name, to.folder, to.name) == 0;
}

/* NFS, and some others, have no rename that spares what is there; but a link does. */
static bool rename_sparing(struct end from, struct end to)
{
    if (renameat2(from.folder, from.name, to.folder, to.name, RENAME_NOREPLACE) == 0)
        return true;
    return (errno == EINVAL || errno == ENOSYS) &&
           linkat(from.folder, from.name, to.folder, to.name, 0) == 0 &&
           unlinkat(from.folder, from.name, 0) == 0;
}

static bool rename_into_project(rename_fn *move, struct end from, struct end to, uint64_t inode)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    AUTO_CLOSE int folder = openat(to.folder, ".", flags);
    AUTO_CLOSE int fd = openat(from.folder, from.name, flags);
    struct facts facts;
    struct fsxattr wanted;
    struct fsxattr was;
    if (folder < 0 || fd < 0 || !facts_read(fd, "", &facts))
        return false;
    if (facts.inode != inode || !S_ISREG(facts.mode) || facts.is_mount ||
        ioctl(folder, FS_IOC_FSGETXATTR, &wanted) < 0 || ioctl(fd, FS_IOC_FSGETXATTR, &was) < 0 ||
        was.fsx_projid == wanted.fsx_projid) {
        errno = EXDEV;
        return false;
    }
    struct fsxattr changed = was;
    changed.fsx_projid = wanted.fsx_projid;
    if (ioctl(fd, FS_IOC_FSSETXATTR, &changed) < 0)
        return false;
    if (move(from, to))
        return true;
    int error = errno;
    ioctl(fd, FS_IOC_FSSETXATTR, &was);
    errno = error;
    return false;
}

static bool rename_anyhow(rename_fn *move, struct end from, struct end to, uint64_t inode)
{
    return move(from, to) || (errno == EXDEV && rename_into_project(move, from, to, inode));
}

bool renames_into_slot(int folder, const char *name, uint64_t inode, int slots, const char *slot)
{
    return rename_anyhow(rename_plainly, (struct end){folder, name}, (struct end){slots, slot},
                         inode);
}

/* POSIX lets a rename leave the ctime alone, but not the setting of a time to what it is. */
static void renew_ctime(int folder, const char *name, const struct facts *before)
{
    struct facts after;
    if (!facts_read_afresh(folder, name, &after) || after.inode != before->inode ||
        after.ctime_ns != before->ctime_ns)
        return;
    const struct timespec times[] = {timespec_of_ns(after.atime_ns), {.tv_nsec = UTIME_OMIT}};
    utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW);
}

bool renames_out_of_slot(int slots, const char *slot, int folder, const char *name)
{
    struct facts before;
    if (!facts_read_afresh(slots, slot, &before) ||
        !rename_anyhow(rename_sparing, (struct end){slots, slot}, (struct end){folder, name},
                       before.inode))
        return false;
    renew_ctime(folder, name, &before);
    return true;
}

bool renames_within(int folder, const char *from, const char *to)
{
    return rename_sparing((struct end){folder, from}, (struct end){folder, to});
}

bool renames_replace(int folder, const char *draft, const char *name, const struct buf *bytes,
                     mode_t mode, bool syncs)
{
    AUTO_CLOSE int fd =
        openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    return fd >= 0 && io_write_all(fd, bytes->data, bytes->len) && (!syncs || fsync(fd) == 0) &&
           renameat(folder, draft, folder, name) == 0 && (!syncs || fsync(folder) == 0);
}
