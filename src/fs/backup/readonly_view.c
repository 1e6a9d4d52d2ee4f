#include "fs/backup/readonly_view.h"

#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/pathname.h"
#include "fs/commands.h"

static bool write_setting(const char *path, const char *text)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && io_write_all(fd, text, strlen(text));
}

/* The one user of a private cluster may mount only in a namespace of users. */
static bool leave_shared_mounts(void)
{
    AUTO_FREE char *users = xasprintf("%u %u 1", geteuid(), geteuid());
    AUTO_FREE char *groups = xasprintf("%u %u 1", getegid(), getegid());
    if (geteuid() != 0 &&
        (unshare(CLONE_NEWUSER) < 0 || !write_setting("/proc/self/setgroups", "deny") ||
         !write_setting("/proc/self/uid_map", users) ||
         !write_setting("/proc/self/gid_map", groups)))
        return false;
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static void warn_of_mounts_below(const char *top)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    size_t told = 0;
    for (const struct mntent *entry; table && (entry = getmntent(table));) {
        const char *below = pathname_below(entry->mnt_dir, top);
        if (below && *below && told++ < COMMAND_MOST_WARNINGS)
            command_warn_of_path("left out", entry->mnt_dir,
                                 "another file system is mounted there");
    }
    if (table)
        endmntent(table);
}

enum err_code readonly_view_enter(const FileSystem *filesystem, const char *cluster,
                                  struct root *root, struct err *err)
{
    /* This first look sets off an automount, which would not reach us afterwards. */
    AUTO_ROOT struct root outside = {0};
    TRY(root_open_checked(filesystem, cluster, &outside, err));
    if (!leave_shared_mounts())
        return err_sys(err,
                       "cannot make a mount namespace, in which access times stay as they are");
    TRY(root_open_checked(filesystem, cluster, root, err));
    warn_of_mounts_below(root->path);
    /* restic opens by path, so a folder that is swapped for a link would lead it out of the tree.
     */
    const unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSYMFOLLOW;
    struct statvfs was;
    if (fstatvfs(root->fd, &was) < 0 || mount(root->path, root->path, NULL, MS_BIND, NULL) < 0 ||
        mount(NULL, root->path, NULL, flags | (was.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)),
              NULL) < 0)
        return err_sys(err, "cannot make a read-only view of %.800s", root->path);
    return ERR_NONE;
}
