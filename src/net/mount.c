#include "net/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"

/* Two mounts of one device, as on the server of a share, differ only by this. */
static uint64_t mount_id(int folder, const char *path)
{
    struct statx status = {0};
    statx(folder, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status);
    if (status.stx_mask & STATX_MNT_ID)
        return status.stx_mnt_id;
    return (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
}

enum err_code mount_open(const MountCheck *check, int *root, struct err *err)
{
    /* O_DIRECTORY also sets off an automounter. */
    AUTO_CLOSE int fd = open(check->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *root = -1;
    if (fd < 0)
        return errno == EACCES ? ERR_NONE : err_sys(err, "%s", check->path);
    if (*check->mount_point) {
        AUTO_CLOSE int point = open(check->mount_point, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (point < 0)
            return err_sys(err, "%s", check->mount_point);
        if (mount_id(point, "") == mount_id(point, ".."))
            return err_set(err, ERR_SYSTEM, "nothing is mounted on %s", check->mount_point);
    } else if (check->is_shared && mount_id(fd, "") == mount_id(AT_FDCWD, "/")) {
        return err_set(err, ERR_SYSTEM, "%s is only a folder of the root file system", check->path);
    }
    *root = io_take(&fd);
    return ERR_NONE;
}
