#include "shepherd/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/strlist.h"
#include "net/mount.h"
#include "net/privilege.h"

enum {
    /* Of a folder between its making and its handing over. Whoever finds one so finishes the work,
     * which is how jobs that start together, and crashes, leave it right. */
    HALF_MADE_MODE = S_ISVTX,
    USER_MODE = 0700,
    GROUP_MODE = 02770,
    PARENT_MODE = 0755,
};

struct folder {
    const char *name;
    uid_t uid;
    gid_t gid;
    mode_t mode;
};

void storage_add_variables(struct buf *out, const Launch *launch)
{
    for (size_t i = 0; i < launch->n_storage; i++)
        if (*launch->storage[i]->variable)
            buf_add_with_nul(out, launch->storage[i]->variable);
}

/* Whether nobody but us could put something else in the place of an entry of ours. */
static bool is_safe(const struct stat *status)
{
    return status->st_uid == geteuid() &&
           (!(status->st_mode & (S_IWGRP | S_IWOTH)) || status->st_mode & S_ISVTX);
}

/* Gives -1 for a link, and for another mount. */
static int open_below(int parent, const char *name, const struct stat *above, struct stat *status)
{
    AUTO_CLOSE int fd = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, status) < 0)
        return -1;
    errno = EXDEV;
    return status->st_dev == above->st_dev ? io_take(&fd) : -1;
}

/* The parent is safe, so an entry of ours stays what it was when we looked. */
static bool make_as_agent(int parent, const struct folder *folder)
{
    struct stat status;
    if ((mkdirat(parent, folder->name, HALF_MADE_MODE) < 0 && errno != EEXIST) ||
        fstatat(parent, folder->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if ((status.st_mode & ~(mode_t)S_ISGID) != (S_IFDIR | HALF_MADE_MODE) ||
        (status.st_uid != geteuid() && status.st_uid != folder->uid))
        return true;
    if (geteuid() != 0)
        return fchmodat(parent, folder->name, folder->mode, 0) == 0;
    AUTO_CLOSE int fd =
        openat(parent, folder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && fstat(fd, &status) == 0 &&
           (status.st_uid == 0 || status.st_uid == folder->uid) &&
           fchown(fd, folder->uid, folder->gid) == 0 && fchmod(fd, folder->mode) == 0;
}

/* For where root must not go, or has no rights. */
static bool make_as_owner(int parent, const struct folder *folder, const Owner *owner)
{
    struct err err;
    bool made = (geteuid() != 0 || privilege_borrow_access(owner, &err) == ERR_NONE) &&
                mkdirat(parent, folder->name, folder->mode) == 0 &&
                fchmodat(parent, folder->name, folder->mode, 0) == 0;
    int cause = errno;
    privilege_return_access();
    errno = cause;
    return made || cause == EEXIST;
}

static bool make(int parent, const struct stat *status, const struct folder *folder,
                 const Owner *owner)
{
    return (is_safe(status) && make_as_agent(parent, folder)) ||
           make_as_owner(parent, folder, owner);
}

/* Where anyone may make a folder, one could lie in wait under another's name. */
static bool is_planted(int parent, const struct stat *above, const struct folder *folder)
{
    struct stat status;
    if (!(above->st_mode & (S_IWGRP | S_IWOTH)) ||
        fstatat(parent, folder->name, &status, AT_SYMLINK_NOFOLLOW) < 0 || status.st_uid == 0)
        return false;
    return folder->mode == USER_MODE ? status.st_uid != folder->uid : status.st_gid != folder->gid;
}

/* A folder that cannot be made is left for the job to miss, since it may not want it. */
static enum err_code provide(const Job *job, const MountCheck *check, int root, const char *path,
                             struct folder folder, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, path, "/");
    AUTO_CLOSE int parent = fcntl(root, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    bool sound = parent >= 0 && fstat(parent, &status) == 0;
    for (size_t i = 0; sound && i + 1 < names.count; i++) {
        struct stat above = status;
        struct folder between = {names.items[i], geteuid(), getegid(), PARENT_MODE};
        if (is_safe(&above))
            make_as_agent(parent, &between);
        AUTO_CLOSE int left = parent;
        parent = open_below(left, between.name, &above, &status);
        sound = parent >= 0;
    }
    folder.name = names.items[names.count - 1];
    if (!sound || !make(parent, &status, &folder, job->owner))
        log_job(LOG_LEVEL_WARNING, job->id, "cannot make %s/%s: %s", check->path, path,
                strerror(errno));
    else if (is_planted(parent, &status, &folder))
        return err_set(err, ERR_DENIED,
                       "%s/%s belongs to somebody else; ask an administrator to remove it",
                       check->path, path);
    return ERR_NONE;
}

enum err_code storage_prepare(const Launch *launch, struct err *err)
{
    const Owner *owner = launch->job->owner;
    for (size_t i = 0; i < launch->n_storage; i++) {
        const JobStorage *storage = launch->storage[i];
        AUTO_CLOSE int root = -1;
        if (storage->needed && mount_open(storage->check, &root, err)) {
            err->code = ERR_SYSTEM;
            return err_prefix(err, "file system %s is not mounted", storage->check->name);
        }
        if (root >= 0 && *storage->user_folder)
            TRY(provide(launch->job, storage->check, root, storage->user_folder,
                        (struct folder){NULL, owner->uid, owner->gid, USER_MODE}, err));
        if (root >= 0 && *storage->group_folder)
            TRY(provide(launch->job, storage->check, root, storage->group_folder,
                        (struct folder){NULL, geteuid(), owner->gid, GROUP_MODE}, err));
    }
    return ERR_NONE;
}
