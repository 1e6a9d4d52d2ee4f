/* main.c - drover-valet: runs as one user, and forks the workers that serve their requests.
 *
 * It keeps a copy of each worker's socket, and so can kill one that the portal has given up on.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/worker.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/say.h"
#include "net/unix.h"

enum {
    PORTAL_FD = 3,
    MOST_WORKERS = 900, /* with those that are stuck in the kernel */
    GRACE_MS = 3000,
    PORTAL = 0, /* places in `watched` */
    ENDINGS = 1,
    FIRST_WORKER = 2,
};

struct valet {
    struct pollfd watched[FIRST_WORKER + MOST_WORKERS];
    struct worker {
        pid_t pid;
        int64_t doom_ms; /* 0 unless it is yet to be killed */
    } workers[MOST_WORKERS];
    size_t count;
};

static _Noreturn void become_worker(int fd)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setpgid(0, 0) < 0 || dup2(fd, PORTAL_FD) < 0 || fcntl(PORTAL_FD, F_SETFD, FD_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);
    closefrom(PORTAL_FD + 1);
    worker_serve(PORTAL_FD);
    exit(EXIT_SUCCESS);
}

static enum err_code fork_worker(struct valet *valet, int fd, struct err *err)
{
    if (valet->count == MOST_WORKERS)
        return err_set(err, ERR_TRY_LATER,
                       "%d of your requests have not ended; a file system may be hung",
                       MOST_WORKERS);
    fcntl(fd, F_SETFL, 0);
    pid_t pid = fork();
    if (pid < 0)
        return err_sys(err, "cannot start a process for the request");
    if (pid == 0)
        become_worker(fd);
    valet->watched[FIRST_WORKER + valet->count] = (struct pollfd){.fd = fd};
    valet->workers[valet->count++] = (struct worker){pid, 0};
    return ERR_NONE;
}

static void hear_portal(struct valet *valet)
{
    int fd = unix_receive_descriptor(PORTAL_FD);
    struct err err;
    if (fd < 0 && errno != EAGAIN && errno != EMFILE) {
        io_close(&valet->watched[PORTAL].fd);
    } else if (fd >= 0 && fork_worker(valet, fd, &err)) {
        worker_turn_away(fd, &err);
        close(fd);
    }
}

static void reap(struct valet *valet)
{
    struct signalfd_siginfo unused;
    while (read(valet->watched[ENDINGS].fd, &unused, sizeof unused) > 0)
        continue;
    for (pid_t pid = 0; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
        for (size_t i = 0; i < valet->count; i++)
            if (valet->workers[i].pid == pid) {
                io_close(&valet->watched[FIRST_WORKER + i].fd);
                valet->workers[i] = valet->workers[--valet->count];
                valet->watched[FIRST_WORKER + i] = valet->watched[FIRST_WORKER + valet->count];
            }
}

/* Returns how long to wait before it is called again, or -1. */
static int kill_abandoned(struct valet *valet)
{
    int64_t now_ms = clock_steady_ms();
    int64_t wait_ms = -1;
    for (size_t i = 0; i < valet->count; i++) {
        struct worker *worker = &valet->workers[i];
        struct pollfd *socket = &valet->watched[FIRST_WORKER + i];
        if (socket->fd >= 0 && socket->revents) {
            io_close(&socket->fd);
            worker->doom_ms = now_ms + GRACE_MS;
        }
        if (worker->doom_ms && worker->doom_ms <= now_ms) {
            kill(-worker->pid, SIGKILL);
            worker->doom_ms = 0;
        }
        if (worker->doom_ms && (wait_ms < 0 || worker->doom_ms - now_ms < wait_ms))
            wait_ms = worker->doom_ms - now_ms;
    }
    return (int)wait_ms;
}

static void do_nothing(UNUSED int number)
{
}

int main(void)
{
    static struct valet valet;
    if (fcntl(PORTAL_FD, F_SETFL, O_NONBLOCK) < 0) {
        say_error("this program is started by the portal");
        return EXIT_FAILURE;
    }
    io_fill_standard_descriptors();
    /* Unlike ignoring it, this is not passed on to the programs that a worker runs. */
    signal(SIGPIPE, do_nothing);
    signal(SIGCHLD, SIG_DFL);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_SETMASK, &endings, NULL);
    valet.watched[PORTAL] = (struct pollfd){PORTAL_FD, POLLIN};
    valet.watched[ENDINGS] = (struct pollfd){signalfd(-1, &endings, SFD_NONBLOCK), POLLIN};

    while (valet.watched[PORTAL].fd >= 0 || valet.count > 0) {
        if (poll(valet.watched, FIRST_WORKER + valet.count, kill_abandoned(&valet)) < 0)
            continue;
        if (valet.watched[ENDINGS].revents)
            reap(&valet);
        if (valet.watched[PORTAL].revents)
            hear_portal(&valet);
    }
    return EXIT_SUCCESS;
}
