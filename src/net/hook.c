#include "net/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/text.h"
#include "net/custody.h"

enum {
    LONGEST_LINE = 240,
    PIPE_BYTES = 65536,
    LONGEST_PAUSE_MS = 100,
    KILL_PATIENCE_MS = 1000,
    CANNOT_RUN_STATUS = 126,
};

struct child {
    pid_t pid;
    int output; /* -1 once it is closed */
    char said[LONGEST_LINE + 1];
    size_t said_length;
};

void hook_add_variable(struct hook *hook, char *variable, struct arena *arena)
{
    ARENA_PUSH(arena, hook->variables, hook->variable_count, variable);
}

void hook_add_argument(struct hook *hook, const char *word, struct arena *arena)
{
    ARENA_PUSH(arena, hook->arguments, hook->argument_count, arena_strdup(arena, word));
}

void hook_add_place(struct hook *hook, const struct hook_place *place, struct arena *arena)
{
    char *variables[] = {
        arena_printf(arena, "PATH=%s:" HOOK_SYSTEM_PATH, place->program_folder),
        arena_printf(arena, PATHS_SOCKET_VARIABLE "=%s/" PATHS_SOCKET, place->folder),
        arena_printf(arena, "SLURM_CLUSTER_NAME=%s", place->cluster),
        arena_printf(arena, "SLURMD_NODENAME=%s", place->node),
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hook_add_variable(hook, variables[i], arena);
}

static enum err_code check_custody(const char *path, struct err *err)
{
    struct err fault;
    if (!custody_check(path, &fault))
        return ERR_NONE;
    return err_set(err, fault.code, "%s%s", fault.code == ERR_DENIED ? "not run, since " : "",
                   fault.message);
}

/* The checks are the child's, so that a hung mount counts against the hook's time. */
static enum err_code become_hook(const struct hook *hook, char **arguments, char **environment,
                                 struct err *err)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    umask(022);
    int input = hook->input ? hook->input : open("/dev/null", O_RDONLY);
    if (input < 0 || dup2(input, STDIN_FILENO) < 0 ||
        (hook->output && dup2(hook->output, STDOUT_FILENO) < 0) || chdir("/") < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return err_sys(err, "cannot set up its process");
    closefrom(STDERR_FILENO + 1);

    char real[PATH_MAX];
    if (!realpath(hook->path, real))
        return err_sys(err, "cannot find %s", hook->path);
    TRY(check_custody(hook->path, err));
    execve(real, arguments, environment);
    return err_sys(err, "cannot run %s", hook->path);
}

static enum err_code start(const struct hook *hook, struct child *child, struct err *err)
{
    AUTO_FREE char **environment = xcalloc(hook->variable_count + 1, sizeof *environment);
    for (size_t i = 0; i < hook->variable_count; i++)
        environment[i] = hook->variables[i];
    AUTO_FREE char **arguments = xcalloc(hook->argument_count + 2, sizeof *arguments);
    arguments[0] = (char *)hook->path;
    for (size_t i = 0; i < hook->argument_count; i++)
        arguments[i + 1] = hook->arguments[i];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe for %s", hook->name);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    child->pid = fork();
    if (child->pid < 0)
        return err_sys(err, "cannot fork for %s", hook->name);
    if (child->pid == 0) {
        if (setsid() > 0 && dup2(writer, STDOUT_FILENO) >= 0 && dup2(writer, STDERR_FILENO) >= 0) {
            become_hook(hook, arguments, environment, err);
            UNUSED bool told = io_write_all(STDERR_FILENO, err->message, strlen(err->message));
        }
        _exit(CANNOT_RUN_STATUS);
    }
    fcntl(reader, F_SETFL, O_NONBLOCK);
    child->output = io_take(&reader);
    return ERR_NONE;
}

/* Keeps the start of what it writes, from the first byte that is not blank. */
static void listen_to(struct child *child)
{
    char bytes[PIPE_BYTES];
    ssize_t got = child->output < 0 ? -1 : read(child->output, bytes, sizeof bytes);
    if (got == 0)
        io_close(&child->output);
    for (ssize_t i = 0; i < got && child->said_length < LONGEST_LINE; i++)
        if (child->said_length > 0 || !strchr(" \t\r\n", bytes[i]))
            child->said[child->said_length++] = bytes[i];
}

/* It is not reaped, so its number still names its group. False if it has not exited in time. */
static bool await_exit(struct child *child, int64_t patience_ms, int abandon)
{
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    for (int pause_ms = 1;; pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        siginfo_t exited = {0};
        waitid(P_PID, (id_t)child->pid, &exited, WEXITED | WNOHANG | WNOWAIT);
        listen_to(child);
        if (exited.si_pid || clock_steady_ms() >= deadline_ms)
            return exited.si_pid;
        struct pollfd ready[] = {{child->output, POLLIN}, {abandon, POLLIN}};
        if (poll(ready, COUNT_OF(ready), pause_ms) > 0)
            pause_ms = 1;
        if (ready[1].revents)
            return false;
    }
}

static enum err_code judge(const struct hook *hook, struct child *child, bool in_time, int status,
                           struct err *err)
{
    AUTO_BUF struct buf line = {0};
    child->said[strcspn(child->said, "\r\n")] = '\0';
    text_add_printable(&line, child->said);
    const char *colon = line.len > 0 ? ": " : "";
    if (!in_time)
        return err_set(err, ERR_TIME_LIMIT, "%s did not finish in %u s%s%s", hook->name,
                       hook->timeout_s, colon, buf_text(&line));
    if (status == 0)
        return ERR_NONE;
    if (line.len > 0)
        return err_set(err, ERR_SYSTEM, "%s failed: %s", hook->name, line.data);
    return err_set(err, ERR_SYSTEM, "%s failed with %s %d", hook->name,
                   WIFSIGNALED(status) ? "signal" : "status",
                   WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

enum err_code hook_run(const struct hook *hook, int abandon, struct err *err)
{
    struct child child = {.output = -1};
    TRY(start(hook, &child, err));
    bool in_time = await_exit(&child, (int64_t)hook->timeout_s * 1000, abandon);
    kill(child.pid, SIGKILL);
    if (!in_time || !hook->may_leave_children)
        kill(-child.pid, SIGKILL);
    if (!in_time)
        await_exit(&child, KILL_PATIENCE_MS, -1); /* one that is stuck in the kernel is left */
    int status = -1;
    waitpid(child.pid, &status, WNOHANG);
    io_close(&child.output);
    return judge(hook, &child, in_time, status, err);
}
