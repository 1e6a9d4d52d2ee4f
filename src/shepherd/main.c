/* drover-shepherd: the spawner, which forks a shepherd for each listening socket that the agent
 * passes to its standard input. It never sees a job, so no shepherd inherits another's data.
 *
 * It stays until the agent and all its shepherds are gone. If a shepherd is killed, the job's
 * processes fall to the spawner, which kills them and only then closes that shepherd's socket.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "net/unix.h"
#include "shepherd/family.h"
#include "shepherd/leftovers.h"
#include "shepherd/shepherd.h"
#include "shepherd/space.h"

enum {
    CHILD_SIGNALS_FD = STDERR_FILENO + 1,
    LISTENER_FD,
};

enum {
    SWEEP_PAUSE_MS = 100,
    ELDERS_PAUSE_MS = 2000,
    LAST_SWEEP_PATIENCE_MS = 2000,
};

struct spawner {
    struct node node;
    int agent; /* -1 once it is gone */
    /* In step: each shepherd and its socket. The pid of one that was killed is 0. */
    pid_t *pids;
    int *listeners;
    size_t count;
    bool has_strays;
    int64_t sweep_at_ms; /* INT64_MAX if there is no need */
};

static void remove_shepherd(struct spawner *spawner, size_t index)
{
    close(spawner->listeners[index]);
    spawner->count--;
    spawner->pids[index] = spawner->pids[spawner->count];
    spawner->listeners[index] = spawner->listeners[spawner->count];
}

static void add_shepherd(struct spawner *spawner, pid_t pid, int listener)
{
    spawner->pids = xgrow(spawner->pids, spawner->count, sizeof *spawner->pids);
    spawner->listeners = xgrow(spawner->listeners, spawner->count, sizeof *spawner->listeners);
    spawner->pids[spawner->count] = pid;
    spawner->listeners[spawner->count++] = listener;
}

static void serve_request(struct spawner *spawner)
{
    int listener = unix_receive_descriptor(spawner->agent);
    if (listener < 0) {
        if (errno == EMFILE)
            log_error("cannot start a shepherd: %s", strerror(errno));
        else if (errno != EAGAIN)
            io_close(&spawner->agent);
        return;
    }
    pid_t pid = fork();
    if (pid == 0) {
        if (dup2(listener, LISTENER_FD) < 0)
            _exit(EXIT_FAILURE);
        closefrom(LISTENER_FD + 1);
        shepherd_main(LISTENER_FD, CHILD_SIGNALS_FD, &spawner->node);
    }
    if (pid > 0) {
        add_shepherd(spawner, pid, listener);
        return;
    }
    log_error("cannot fork a shepherd: %s", strerror(errno));
    close(listener);
}

static void child_ended(struct spawner *spawner, pid_t pid, int status)
{
    size_t index = 0;
    while (index < spawner->count && spawner->pids[index] != pid)
        index++;
    if (index == spawner->count)
        return;
    if (status == 0) {
        remove_shepherd(spawner, index);
        return;
    }
    log_warning("the shepherd with pid %d died; killing its job's processes", (int)pid);
    spawner->pids[index] = 0;
    spawner->has_strays = true;
    spawner->sweep_at_ms = 0;
}

static void reap(struct spawner *spawner)
{
    struct signalfd_siginfo taken;
    UNUSED ssize_t got = read(CHILD_SIGNALS_FD, &taken, sizeof taken);
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
        child_ended(spawner, pid, status);
}

static void sweep(struct spawner *spawner)
{
    bool is_killing =
        spawner->has_strays && family_kill((struct family){0, spawner->pids, spawner->count}) > 0;
    struct leftovers left =
        leftovers_sweep(&spawner->node.cgroups, spawner->pids, spawner->count, is_killing ? -1 : 0);
    if (is_killing || left.dying) {
        spawner->sweep_at_ms = clock_steady_ms() + SWEEP_PAUSE_MS;
        return;
    }
    spawner->sweep_at_ms = left.elders ? clock_steady_ms() + ELDERS_PAUSE_MS : INT64_MAX;
    spawner->has_strays = false;
    for (size_t i = spawner->count; i > 0; i--)
        if (!spawner->pids[i - 1])
            remove_shepherd(spawner, i - 1);
}

static int wait_ms(const struct spawner *spawner)
{
    if (spawner->sweep_at_ms == INT64_MAX)
        return -1;
    int64_t left_ms = spawner->sweep_at_ms - clock_steady_ms();
    return (int)GREATER(left_ms, 0);
}

static void serve(struct spawner *spawner)
{
    while (spawner->agent >= 0 || spawner->count > 0) {
        if (wait_ms(spawner) == 0) {
            sweep(spawner);
            continue;
        }
        struct pollfd ready[] = {{spawner->agent, POLLIN}, {CHILD_SIGNALS_FD, POLLIN}};
        poll(ready, COUNT_OF(ready), wait_ms(spawner));
        if (ready[0].revents)
            serve_request(spawner);
        if (ready[1].revents)
            reap(spawner);
    }
    leftovers_sweep(&spawner->node.cgroups, NULL, 0, LAST_SWEEP_PATIENCE_MS);
}

/* For `drover doctor`. */
static void note_lacks(const struct node *node)
{
    AUTO_BUF struct buf lacks = {0};
    cgroup_tree_add_lacks(&node->cgroups, &lacks);
    if (!node->can_mount)
        buf_printf(&lacks, "%sa private /tmp", lacks.len ? ", " : "");
    AUTO_FREE char *path = xasprintf("%s/" PATHS_CONTAINMENT_LACKS, node->folder);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (fd < 0 || fchmod(fd, 0644) < 0 || !io_write_all(fd, buf_text(&lacks), lacks.len))
        log_warning("cannot write %s: %s", path, strerror(errno));
}

static void choose_containment(struct node *node)
{
    cgroup_tree_open(&node->cgroups, node->program_folder);
    node->spawner = getpid();
    node->can_mount = space_can_mount();
    AUTO_BUF struct buf score = {0};
    cgroup_file_read("/proc/self", "oom_score_adj", &score);
    node->is_shielded = *buf_text(&score) == '-';
    AUTO_BUF struct buf means = {0};
    bool is_whole = cgroup_tree_describe(&node->cgroups, &means) && node->can_mount;
    log_job(is_whole || geteuid() != 0 ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, 0,
            "'containment: auto' here means %s; /tmp is %s", means.data,
            node->can_mount ? "private" : "shared");
    note_lacks(node);
}

/* Leaves standard input as /dev/null, which is what a script gets unless it asks for a file. */
static enum err_code set_up(struct spawner *spawner, int argc, char **argv, struct err *err)
{
    if (argc != 3)
        return err_set(err, ERR_INVALID, "this program is started by drover-agent");
    spawner->node.folder = argv[1];
    TRY(log_set_level(argv[2], err));
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t child_ends;
    sigemptyset(&child_ends);
    sigaddset(&child_ends, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child_ends, NULL);
    if (signalfd(-1, &child_ends, SFD_CLOEXEC | SFD_NONBLOCK) != CHILD_SIGNALS_FD)
        return err_sys(err, "the spawner cannot watch for its children's ends");
    spawner->agent = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, LISTENER_FD);
    if (spawner->agent < 0 || dup2(STDOUT_FILENO, STDIN_FILENO) < 0)
        return err_sys(err, "the spawner cannot take its socket");
    spawner->node.open_files = io_raise_open_file_limit();
    family_found();
    census_share();
    choose_containment(&spawner->node);
    return ERR_NONE;
}

int main(int argc, char **argv)
{
    AUTO_FREE char *program_folder = paths_program_folder();
    struct spawner spawner = {.node.program_folder = program_folder};
    struct err err;
    if (set_up(&spawner, argc, argv, &err) != ERR_NONE) {
        log_error("%s", err.message);
        return EXIT_FAILURE;
    }
    serve(&spawner);
    cgroup_tree_close(&spawner.node.cgroups);
    free(spawner.pids);
    free(spawner.listeners);
    return EXIT_SUCCESS;
}
