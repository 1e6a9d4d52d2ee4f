#include "shepherd/step_mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "net/privilege.h"
#include "shepherd/visible.h"

struct showing {
    int host_mounts;
    int job_mounts;
    const Owner *owner;
    bool covers; /* a folder of the same name that the job has */
};

static bool make_point(const struct showing *showing, int top, const char *name, bool is_folder)
{
    int made = is_folder ? mkdirat(top, name, 0) : mknodat(top, name, S_IFREG, 0);
    if (made == 0)
        return true;
    struct stat status;
    if (errno != EEXIST || fstatat(top, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    /* Another step may have made the point, and be about to use it. */
    bool is_bare = status.st_uid == 0 && status.st_mode == (is_folder ? S_IFDIR : S_IFREG);
    errno = EEXIST;
    return is_bare || (showing->covers && is_folder && S_ISDIR(status.st_mode));
}

/* As the job's owner, who could have made it too. */
static bool copy_link(const struct showing *showing, int link, int top, const char *name)
{
    char target[PATH_MAX] = "";
    struct err err;
    if (readlinkat(link, "", target, sizeof target - 1) <= 0 ||
        privilege_borrow_access(showing->owner, &err))
        return false;
    bool is_made = symlinkat(target, top, name) == 0;
    privilege_return_access();
    return is_made;
}

/* EEXIST if the job has its own, and ENOENT if the host has none. */
static bool show(const struct showing *showing, const char *place, const char *name)
{
    if (setns(showing->host_mounts, CLONE_NEWNS) < 0)
        return false;
    AUTO_CLOSE int host = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int entry = host < 0 ? -1 : openat(host, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statx status;
    if (entry < 0 || statx(entry, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0)
        return false;
    bool is_link = S_ISLNK(status.stx_mode);
    unsigned whole = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
    AUTO_CLOSE int tree = is_link ? -1 : open_tree(entry, "", whole);
    if ((!is_link && tree < 0) || setns(showing->job_mounts, CLONE_NEWNS) < 0)
        return false;
    AUTO_CLOSE int top = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return false;
    if (is_link)
        return copy_link(showing, entry, top, name);
    bool is_folder = S_ISDIR(status.stx_mode) || !(status.stx_mask & STATX_TYPE);
    if (!make_point(showing, top, name, is_folder))
        return false;
    AUTO_CLOSE int point = openat(top, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return point >= 0 &&
           move_mount(tree, "", point, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static enum err_code show_all(const struct showing *showing, const struct places *places,
                              struct err *err)
{
    for (const struct place *place = places->of; place < places->of + PLACE_COUNT; place++)
        for (size_t i = 0; i < place->kept.count; i++)
            if (!show(showing, place->path, place->kept.items[i]) && errno != EEXIST &&
                errno != ENOENT)
                return err_sys(err, "cannot show %s/%s to the step", place->path,
                               place->kept.items[i]);
    return ERR_NONE;
}

enum err_code step_mounts_add(const Job *job, const StepRequest *step, int job_mounts,
                              struct err *err)
{
    AUTO_CLOSE int host_mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    if (host_mounts < 0)
        return err_sys(err, "cannot open the host's mount namespace");
    AUTO_PLACES struct places wanted = {0};
    AUTO_PLACES struct places needed = {0};
    TRY(privilege_borrow_access(job->owner, err));
    visible_find_for_step(&wanted, &needed, job, step);
    privilege_return_access();
    TRY(show_all(&(struct showing){host_mounts, job_mounts, job->owner, true}, &needed, err));
    return show_all(&(struct showing){host_mounts, job_mounts, job->owner}, &wanted, err);
}
