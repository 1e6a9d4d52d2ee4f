#include "shepherd/space.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "net/privilege.h"
#include "net/unix.h"
#include "shepherd/step_mounts.h"
#include "shepherd/visible.h"

struct space {
    const Launch *launch;
    const struct node *node;
    const char *folder;
    bool is_tmp;
    int reader; /* -1 if the job has no mounts of its own */
    int writer; /* -1 once the builder has it */
};

/* What the builder leaves. The namespace comes with it, unless it failed. */
struct notice {
    bool is_tmp;
    char failure[ERR_MESSAGE_SIZE];
};

union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* As a slave, it still gets what the host mounts later. */
static bool leave_host_mounts(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

bool space_can_mount(void)
{
    pid_t pid = geteuid() == 0 ? fork() : -1;
    if (pid == 0)
        _exit(leave_host_mounts() ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = 0;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* Until this, only root can change the folder, so root may use paths through it. */
static enum err_code give_to_owner(const struct space *space, int folder, struct err *err)
{
    const Owner *owner = space->launch->job->owner;
    const char *path = folder == AT_FDCWD ? space->folder : "";
    if (geteuid() == 0 &&
        fchownat(folder, path, owner->uid, owner->gid, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) < 0)
        return err_sys(err, "cannot give %s to uid %u", space->folder, owner->uid);
    return ERR_NONE;
}

static enum err_code make_notice_socket(struct space *space, struct err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot make a socket");
    space->reader = ends[0];
    space->writer = ends[1];
    return ERR_NONE;
}

enum err_code space_create(const Launch *launch, const struct node *node, const char *folder,
                           bool has_mounts, struct space **made, struct err *err)
{
    struct space *space = xmalloc(sizeof *space);
    *space = (struct space){launch, node, folder, .reader = -1, .writer = -1};
    if (has_mounts ? make_notice_socket(space, err) : give_to_owner(space, AT_FDCWD, err)) {
        space_free(space);
        return err->code;
    }
    *made = space;
    return ERR_NONE;
}

void space_free(struct space *space)
{
    if (!space)
        return;
    io_close(&space->reader);
    io_close(&space->writer);
    free(space);
}

bool space_needs_builder(const struct space *space)
{
    return space->writer >= 0;
}

void space_forked(struct space *space)
{
    io_close(&space->writer);
}

static bool bind_descriptor(int source, const char *target)
{
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", source);
    return mount(path, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

static bool copy_link(int link, const struct statx *status, const char *path)
{
    char target[PATH_MAX] = "";
    return readlinkat(link, "", target, sizeof target - 1) > 0 && symlink(target, path) == 0 &&
           lchown(path, status->stx_uid, status->stx_gid) == 0;
}

/* Root opens one name in the host's folder and follows no link, so the job gains no access. */
static enum err_code show_entry(int host, const char *place, const char *name, struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s", place, name);
    AUTO_CLOSE int entry = openat(host, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (entry < 0 && errno == ENOENT)
        return ERR_NONE;
    /* Asking for nothing still gives the type, and a user's FUSE mount allows root no more. */
    struct statx status;
    bool shown =
        entry >= 0 && statx(entry, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) == 0;
    if (shown && S_ISLNK(status.stx_mode)) {
        shown = copy_link(entry, &status, path);
    } else if (shown) {
        bool is_folder = S_ISDIR(status.stx_mode) || !(status.stx_mask & STATX_TYPE);
        shown = (is_folder ? mkdir(path, 0) : mknod(path, S_IFREG, 0)) == 0 &&
                bind_descriptor(entry, path);
    }
    return shown ? ERR_NONE : err_sys(err, "cannot keep %s visible to the job", path);
}

/* With the folder, or with fresh memory if that is -1. */
static enum err_code cover(const struct place *place, int folder, struct err *err)
{
    if (!place->path || place->stays_shared)
        return ERR_NONE;
    AUTO_CLOSE int host = open(place->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (host < 0 ||
        (folder >= 0 ? !bind_descriptor(folder, place->path)
                     : mount("tmpfs", place->path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") < 0))
        return err_sys(err, "cannot mount the job's own %s", place->path);
    for (size_t i = 0; i < place->kept.count; i++)
        TRY(show_entry(host, place->path, place->kept.items[i], err));
    return ERR_NONE;
}

static enum err_code build(struct space *space, int *mounts, struct err *err)
{
    const Job *job = space->launch->job;
    AUTO_PLACES struct places places = {0};
    TRY(privilege_borrow_access(job->owner, err));
    mode_t usual_mask = umask(job->request->batch->umask);
    visible_find(&places, space->launch, space->node, space->folder);
    umask(usual_mask);
    privilege_return_access();

    if (!leave_host_mounts())
        return err_sys(err, "cannot give the job mounts of its own");
    AUTO_CLOSE int folder = open(space->folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return err_sys(err, "cannot open %s", space->folder);
    TRY(cover(&places.of[PLACE_TMP], folder, err));
    TRY(cover(&places.of[PLACE_SHM], -1, err));
    TRY(give_to_owner(space, folder, err));
    space->is_tmp = places.of[PLACE_TMP].path && !places.of[PLACE_TMP].stays_shared;
    *mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    return *mounts < 0 ? err_sys(err, "cannot open the job's mount namespace") : ERR_NONE;
}

static enum err_code build_and_tell(struct space *space, struct err *err)
{
    AUTO_CLOSE int mounts = -1;
    enum err_code code = build(space, &mounts, err);
    struct notice notice = {space->is_tmp};
    if (code)
        memcpy(notice.failure, err->message, strlen(err->message));
    if (unix_send(space->writer, &notice, sizeof notice, code ? -1 : mounts) < 0 && !code)
        return err_sys(err, "cannot hand over the job's mount namespace");
    return code;
}

static enum err_code read_notice(struct space *space, int flags, int *mounts, struct err *err)
{
    struct notice notice = {0};
    union descriptor_room room;
    struct msghdr message = {.msg_iov = &(struct iovec){&notice, sizeof notice},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = sizeof room};
    ssize_t got = recvmsg(space->reader, &message, flags | MSG_PEEK | MSG_CMSG_CLOEXEC);
    if (got < 0 && errno == EAGAIN)
        return err_set(err, ERR_TRY_LATER, "the job is still starting");
    if (got <= 0 || !CMSG_FIRSTHDR(&message))
        return err_set(err, ERR_SYSTEM, "%s",
                       *notice.failure ? notice.failure : "the job's mounts were never made");
    memcpy(mounts, CMSG_DATA(&room.header), sizeof *mounts);
    space->is_tmp = notice.is_tmp;
    return ERR_NONE;
}

enum err_code space_enter(struct space *space, const StepRequest *step, struct err *err)
{
    if (space->reader < 0)
        return ERR_NONE;
    if (space_needs_builder(space))
        return build_and_tell(space, err);
    AUTO_CLOSE int mounts = -1;
    TRY(read_notice(space, 0, &mounts, err));
    if (visible_step_has_paths(space->launch->job, step))
        TRY(step_mounts_add(space->launch->job, step, mounts, err));
    return setns(mounts, CLONE_NEWNS) < 0 ? err_sys(err, "cannot enter the job's mounts")
                                          : ERR_NONE;
}

enum err_code space_open_mounts(struct space *space, int *mounts, struct err *err)
{
    *mounts = -1;
    return space->reader < 0 ? ERR_NONE : read_notice(space, MSG_DONTWAIT, mounts, err);
}

const char *space_path(const struct space *space)
{
    return space->is_tmp ? "/tmp" : space->folder;
}
