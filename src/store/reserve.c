#include "store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"

enum {
    LARGEST_RESERVE = 16 << 20,
    SHARE_OF_DISK = 8,
    ROOM_TO_SPARE = 256 << 10,
};

static char *path_in(const char *folder)
{
    return xasprintf("%s/reserve", folder);
}

enum err_code reserve_keep(const char *folder, struct err *err)
{
    AUTO_FREE char *path = path_in(folder);
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0)
        return err_sys(err, "cannot measure the disk that holds %s", folder);
    uint64_t share = disk.f_blocks * disk.f_frsize / SHARE_OF_DISK;
    off_t size = share ? (off_t)LESSER(share, LARGEST_RESERVE) : LARGEST_RESERVE;
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size >= size)
        return ERR_NONE;

    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, size + ROOM_TO_SPARE);
    if (!cause && ftruncate(fd, size) == 0)
        return ERR_NONE;
    unlink(path);
    errno = cause;
    if (cause != ENOSPC && cause != EDQUOT && cause != EFBIG)
        return err_sys(err, "cannot write %s", path);
    return err_set(err, ERR_DISK_FULL, "the disk that holds %s is full, or has under %lld KiB free",
                   folder, (long long)(size + ROOM_TO_SPARE) >> 10);
}

void reserve_release(const char *folder)
{
    AUTO_FREE char *path = path_in(folder);
    unlink(path);
}

bool reserve_is_needed(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
           disk.f_bavail * disk.f_frsize < ROOM_TO_SPARE;
}
