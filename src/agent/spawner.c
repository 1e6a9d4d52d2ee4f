#include "agent/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "net/unix.h"

/* After a fork, each page of the heap that either side writes costs a fault. Without malloc's
 * caches of small blocks a shepherd uses fewer pages. No job or hook inherits this. */
#define COMPACT_HEAP "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"

enum {
    EXIT_PATIENCE_MS = 5000,
    EXIT_CHECK_MS = 2,
};

struct spawner {
    const struct daemon *daemon;
    char *program;
    struct rlimit usual_open_files;
    pid_t pid; /* 0 while there is none */
    int socket;
    struct event *writable;
    struct event *child_ended;
    GQueue listeners; /* that the socket had no room for */
};

static void disconnect(struct spawner *spawner)
{
    if (spawner->writable)
        event_free(spawner->writable);
    spawner->writable = NULL;
    io_close(&spawner->socket);
    spawner->pid = 0;
}

static void drop_listeners(struct spawner *spawner)
{
    while (!g_queue_is_empty(&spawner->listeners))
        close(GPOINTER_TO_INT(g_queue_pop_head(&spawner->listeners)));
}

static void pass_listeners(struct spawner *spawner)
{
    while (!g_queue_is_empty(&spawner->listeners)) {
        int listener = GPOINTER_TO_INT(g_queue_peek_head(&spawner->listeners));
        int error = unix_send_descriptor(spawner->socket, listener) ? 0 : errno;
        if (error == EAGAIN)
            event_add(spawner->writable, NULL);
        /* With the last two the spawner is dead, and the next one gets what is waiting. */
        if (error == EAGAIN || error == EPIPE || error == ECONNRESET)
            return;
        if (error)
            log_error("cannot ask for a shepherd: %s", strerror(error));
        g_queue_pop_head(&spawner->listeners);
        close(listener);
    }
}

static void on_writable(UNUSED evutil_socket_t fd, UNUSED short what, void *spawner)
{
    pass_listeners(spawner);
}

static void on_child_ended(UNUSED evutil_socket_t number, UNUSED short what, void *context)
{
    struct spawner *spawner = context;
    int status = 0;
    if (!spawner->pid || waitpid(spawner->pid, &status, WNOHANG) <= 0)
        return;
    log_warning("the spawner, pid %d, ended with %s %d", (int)spawner->pid,
                WIFSIGNALED(status) ? "signal" : "status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    disconnect(spawner);
    /* The next one also sweeps up after this one's shepherds, should they be killed too. */
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (!was_killed && g_queue_is_empty(&spawner->listeners))
        return;
    struct err err;
    if (spawner_start(spawner, &err) != ERR_NONE) {
        log_error("%s", err.message);
        drop_listeners(spawner);
    }
    pass_listeners(spawner);
}

struct spawner *spawner_new(const struct daemon *daemon)
{
    AUTO_FREE char *programs = paths_program_folder();
    struct spawner *spawner = xmalloc(sizeof *spawner);
    *spawner = (struct spawner){
        .daemon = daemon,
        .program = xasprintf("%s/drover-shepherd", programs),
        .socket = -1,
        .child_ended = evsignal_new(daemon->loop, SIGCHLD, on_child_ended, spawner),
        .usual_open_files = io_raise_open_file_limit(),
    };
    event_add(spawner->child_ended, NULL);
    return spawner;
}

void spawner_free(struct spawner *spawner, bool await_exit)
{
    pid_t pid = spawner->pid;
    drop_listeners(spawner);
    disconnect(spawner);
    int64_t deadline_ms = clock_steady_ms() + EXIT_PATIENCE_MS;
    while (await_exit && pid && waitpid(pid, NULL, WNOHANG) == 0 && clock_steady_ms() < deadline_ms)
        clock_sleep_ms(EXIT_CHECK_MS);
    event_free(spawner->child_ended);
    free(spawner->program);
    free(spawner);
}

/* The socket becomes its standard input. Of the agent's descriptors it keeps only the log. Returns
 * an errno. */
static int spawn(struct spawner *spawner, int socket)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    /* sigfillset would leave out the C library's own two signals, and they would stay ignored. */
    sigset_t every_signal;
    memset(&every_signal, 0xff, sizeof every_signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    AUTO_FREE char *log_level = xstrdup(spawner->daemon->log_level);
    char *arguments[] = {spawner->program, spawner->daemon->folder, log_level, NULL};
    g_auto(GStrv) variables =
        g_environ_setenv(g_get_environ(), "GLIBC_TUNABLES", COMPACT_HEAP, false);
    setrlimit(RLIMIT_NOFILE, &spawner->usual_open_files);
    int error = posix_spawn(&spawner->pid, arguments[0], &files, &attributes, arguments, variables);
    io_raise_open_file_limit();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

enum err_code spawner_start(struct spawner *spawner, struct err *err)
{
    if (spawner->pid)
        return ERR_NONE;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return err_sys(err, "cannot make a socket for the spawner");
    AUTO_CLOSE int theirs = ends[0];
    spawner->socket = ends[1];
    errno = spawn(spawner, theirs);
    if (errno) {
        disconnect(spawner);
        return err_sys(err, "cannot start %s", spawner->program);
    }
    spawner->writable =
        event_new(spawner->daemon->loop, spawner->socket, EV_WRITE, on_writable, spawner);
    log_info("the spawner is pid %d", (int)spawner->pid);
    return ERR_NONE;
}

pid_t spawner_pid(const struct spawner *spawner)
{
    return spawner->pid;
}

void spawner_request(struct spawner *spawner, int listener)
{
    g_queue_push_tail(&spawner->listeners, GINT_TO_POINTER(listener));
    pass_listeners(spawner);
}
