#include "admin/service.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "admin/process.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/signal_reset.h"

enum {
    READY_FD = 3,
    SETTLE_PATIENCE_MS = 10000,
    START_PATIENCE_MS = 300000, /* a large store takes a while to load */
    STOP_PATIENCE_MS = 10000,
    PAUSE_MS = 2,
};

struct service service_in(struct folder *folder, const char *name)
{
    return (struct service){
        .folder = folder,
        .name = name,
        .program = arena_printf(&folder->arena, "drover-%s", name),
        .pid_path = arena_printf(&folder->arena, "%s/%s.pid", folder->path, name),
        .log_path = arena_printf(&folder->arena, "%s/%s.log", folder->path, name),
    };
}

/* 0 if the file holds none. */
static pid_t read_pid(int fd)
{
    char text[24] = "";
    const char *at = text;
    uint64_t pid = 0;
    bool sound = pread(fd, text, sizeof text - 1, 0) > 0 && number_scan(&at, &pid);
    return sound && pid <= INT_MAX ? (pid_t)pid : 0;
}

enum err_code service_probe(struct service *service, struct err *err)
{
    service->pid = 0;
    AUTO_CLOSE int fd = open(service->pid_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return errno == ENOENT ? ERR_NONE : err_sys(err, "cannot open %s", service->pid_path);
    int64_t deadline_ms = clock_steady_ms() + SETTLE_PATIENCE_MS;
    while (flock(fd, LOCK_SH | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return err_sys(err, "cannot test the lock on %s", service->pid_path);
        pid_t pid = read_pid(fd);
        if (process_serves(pid, service->program, service->folder->path)) {
            service->pid = pid;
            break;
        }
        if (clock_steady_ms() > deadline_ms)
            return err_set(err, ERR_TRY_LATER,
                           "%s is locked, but process %d is not a live %s; does the cluster run on "
                           "another machine that shares this folder?",
                           service->pid_path, (int)pid, service->program);
        clock_sleep_ms(PAUSE_MS);
    }
    return ERR_NONE;
}

static const char *level_argument(const struct service *service, const char *log_level)
{
    return arena_printf(&service->folder->arena, "--log-level=%s", log_level ? log_level : "info");
}

static _Noreturn void become_daemon(const char *const *argv, int log, int ready)
{
    signal_reset_all();
    int nothing = open("/dev/null", O_RDONLY);
    if (setsid() >= 0 && nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
        dup2(ready, READY_FD) >= 0 && fcntl(READY_FD, F_SETFD, 0) == 0) {
        ready = READY_FD;
        closefrom(READY_FD + 1);
        execv(argv[0], (char *const *)argv);
    }
    dprintf(ready, "cannot run %s: %s", argv[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

static enum err_code await_ready(const struct service *service, int fd, struct err *err)
{
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&watched, 1, START_PATIENCE_MS)) <= 0)
        return err_set(err, ERR_TRY_LATER, "the %s is still starting after %d seconds; see %s",
                       service->name, START_PATIENCE_MS / 1000, service->log_path);
    AUTO_BUF struct buf complaint = {0};
    TRY(io_read_all(fd, "the daemon's message", PIPE_BUF, &complaint, err));
    if (complaint.len > 0)
        return err_set(err, ERR_SYSTEM, "the %s did not start: %s", service->name, complaint.data);
    return ERR_NONE;
}

static enum err_code start(struct service *service, const char *log_level, struct err *err)
{
    struct arena *arena = &service->folder->arena;
    AUTO_FREE char *programs = paths_program_folder();
    const char *argv[] = {arena_printf(arena, "%s/%s", programs, service->program),
                          arena_printf(arena, "--dir=%s", service->folder->path),
                          level_argument(service, log_level),
                          arena_printf(arena, "--ready-fd=%d", READY_FD), NULL};
    AUTO_CLOSE int log = open(service->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return err_sys(err, "cannot open %s", service->log_path);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int listening = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        become_daemon(argv, log, ends[1]);
    io_close(&ends[1]);
    if (pid < 0)
        return err_sys(err, "cannot start the %s", service->name);
    service->pid = pid;
    service->started = true;
    return await_ready(service, listening, err);
}

static enum err_code explain_death(const struct service *service, pid_t pid, struct err *err)
{
    int status = 0;
    AUTO_CLOSE int pidfd = process_open(pid);
    if (pidfd >= 0 && process_await_end(pidfd, STOP_PATIENCE_MS))
        waitpid(pid, &status, WNOHANG);
    if (WIFSIGNALED(status))
        return err_set(err, ERR_SYSTEM, "the %s died as it started (%s); see %s", service->name,
                       strsignal(WTERMSIG(status)), service->log_path);
    return err_set(err, ERR_SYSTEM, "the %s exited as it started; see %s", service->name,
                   service->log_path);
}

enum err_code service_ensure(struct service *service, const char *log_level, struct err *err)
{
    pid_t last_seen = service->pid;
    TRY(service_probe(service, err));
    if (service->pid)
        return ERR_NONE;
    if (service->started)
        return explain_death(service, last_seen, err);
    return start(service, log_level, err);
}

static enum err_code end_process(const struct service *service, int pidfd, struct err *err)
{
    /* A stopped process would not see the SIGTERM. Sent later, SIGCONT could reach one that a leak
     * checker is stopping at its exit, which then hangs. */
    if (!process_signal(pidfd, SIGCONT) || !process_signal(pidfd, SIGTERM))
        return err_sys(err, "cannot stop the %s (process %d)", service->name, (int)service->pid);
    if (process_await_end(pidfd, STOP_PATIENCE_MS))
        return ERR_NONE;
    say_warning("the %s did not stop within %d seconds, and is being killed", service->name,
                STOP_PATIENCE_MS / 1000);
    if (process_signal(pidfd, SIGKILL) && process_await_end(pidfd, STOP_PATIENCE_MS))
        return ERR_NONE;
    return err_set(err, ERR_TRY_LATER, "the %s (process %d) is stuck in the kernel", service->name,
                   (int)service->pid);
}

enum err_code service_stop(struct service *service, struct err *err)
{
    TRY(service_probe(service, err));
    if (!service->pid)
        return ERR_NONE;
    AUTO_CLOSE int pidfd = process_open(service->pid);
    if (pidfd < 0 && errno != ESRCH)
        return err_sys(err, "cannot reach the %s (process %d)", service->name, (int)service->pid);

    /* If it holds the lock even now, the descriptor is of the daemon and not of a reused pid. */
    TRY(service_probe(service, err));
    if (service->pid && pidfd >= 0)
        TRY(end_process(service, pidfd, err));
    service->pid = 0;
    return ERR_NONE;
}

enum err_code service_stop_for_level(struct service *service, const char *log_level,
                                     struct err *err)
{
    if (!log_level || !service->pid ||
        process_has_argument(service->pid, level_argument(service, log_level)))
        return ERR_NONE;
    return service_stop(service, err);
}

enum err_code service_run_at_level(struct service *service, const char *log_level, struct err *err)
{
    TRY(service_stop_for_level(service, log_level, err));
    TRY(service_ensure(service, log_level, err));
    return service_ensure(service, log_level, err);
}

void service_say(const struct service *service)
{
    say("  %-10s  %s, process %d", service->name, service->started ? "started" : "was running",
        (int)service->pid);
}
