#include "agent/mount_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/io.h"
#include "base/pathname.h"
#include "model/filesystem.h"
#include "model/wire.h"
#include "net/mount.h"

enum {
    LONGEST_REAL_PATH = 1024, /* so that a report fits in PIPE_BUF */
};

/* Both go to the server of a share, whatever is cached. */
static enum err_code ask_server(const char *path, int root, struct err *err)
{
    struct statfs space;
    struct statx status;
    if ((statx(root, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) < 0 ||
         fstatfs(root, &space) < 0) &&
        errno != EACCES && errno != EPERM && errno != ENOSYS)
        return err_sys(err, "%s", path);
    return ERR_NONE;
}

/* A rehearsal makes no folders in what is this machine's own, such as its /home. */
static bool needs_stand_in(const MountCheck *check)
{
    AUTO_CLOSE int root = open(check->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return check->has_folders && !pathname_below(check->path, "/tmp") &&
           !pathname_below(check->path, "/var/tmp") &&
           faccessat(root, FILESYSTEM_MARK, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
}

static enum err_code inspect(const struct mount_probe *probe, MountReport *report, struct err *err)
{
    MountCheck check = *probe->check;
    if (probe->rehearsed) {
        check.mount_point = "";
        check.is_shared = false;
    }
    report->is_stand_in = probe->stand_in && needs_stand_in(&check);
    if (report->is_stand_in) {
        umask(022);
        TRY(io_make_folders(probe->stand_in, 0755, err));
        if (chmod(probe->stand_in, 01777) < 0)
            return err_sys(err, "%s", probe->stand_in);
        check.path = (char *)probe->stand_in;
    }
    AUTO_CLOSE int root = -1;
    TRY(mount_open(&check, &root, err));
    if (root >= 0)
        TRY(ask_server(check.path, root, err));
    char *real_path = realpath(check.path, NULL);
    if (real_path && strlen(real_path) <= LONGEST_REAL_PATH)
        report->real_path = real_path;
    return ERR_NONE;
}

/* The agent's lock and sockets must not outlive it in a child that is stuck. */
static _Noreturn void run_child(const struct mount_probe *probe, int answer)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || dup2(answer, STDIN_FILENO) < 0 || chdir("/") < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDIN_FILENO + 1);
    MountReport report = MOUNT_REPORT__INIT;
    struct err err;
    if (inspect(probe, &report, &err)) {
        report.state = MOUNT_STATE__MOUNT_MISSING;
        report.detail = err.message;
    }
    report.rehearsed = probe->rehearsed;
    report.name = probe->check->name;
    struct buf packed = {0};
    wire_pack(&packed, &report);
    _exit(io_write_all(STDIN_FILENO, packed.data, packed.len) ? EXIT_SUCCESS : EXIT_FAILURE);
}

enum err_code mount_probe_start(const struct mount_probe *probe, pid_t *child, int *answer,
                                struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return err_sys(err, "cannot make a pipe to check %s", probe->check->path);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return err_sys(err, "cannot fork to check %s", probe->check->path);
    if (pid == 0)
        run_child(probe, writer);
    *child = pid;
    *answer = io_take(&reader);
    return ERR_NONE;
}
