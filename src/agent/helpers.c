#include "agent/helpers.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/sanitizers.h"
#include "net/hook.h"

struct helper {
    pid_t pid; /* 0 for a free place */
    uint32_t uid;
};

struct helpers {
    struct helper_kind kind;
    struct helper *running;
    struct event *child_ended;
};

/* A doorman becomes the user, who could stop one after another until no place was left. */
static bool is_gone(pid_t pid)
{
    int status = 0;
    pid_t changed = waitpid(pid, &status, WNOHANG | WUNTRACED);
    if (changed <= 0 || !WIFSTOPPED(status))
        return changed != 0;
    kill(pid, SIGKILL);
    return false;
}

static void reap(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    const struct helpers *helpers = context;
    struct helper *running = helpers->running;
    for (size_t i = 0; i < helpers->kind.most_in_all; i++)
        if (running[i].pid && is_gone(running[i].pid))
            running[i].pid = 0;
}

struct helpers *helpers_new(struct event_base *loop, struct helper_kind kind)
{
    struct helpers *helpers = xcalloc(1, sizeof *helpers);
    helpers->kind = kind;
    helpers->running = xcalloc(kind.most_in_all, sizeof *helpers->running);
    helpers->child_ended = evsignal_new(loop, SIGCHLD, reap, helpers);
    evsignal_add(helpers->child_ended, NULL);
    return helpers;
}

void helpers_free(struct helpers *helpers)
{
    event_free(helpers->child_ended);
    free(helpers->running);
    free(helpers);
}

/* Whatever shields the agent when memory runs out is not for a user's terminal. */
static void drop_shield(void)
{
    AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    UNUSED bool dropped = score >= 0 && io_write_all(score, "0", 1);
}

static _Noreturn void become_helper(char *program, char **environment, int connection)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    drop_shield();
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && dup2(connection, STDIN_FILENO) >= 0 &&
        dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && chdir("/") == 0) {
        closefrom(STDERR_FILENO + 1);
        execve(program, (char *[]){program, "serve", NULL}, environment);
    }
    _exit(EXIT_FAILURE);
}

enum err_code helpers_start(struct helpers *helpers, uint32_t uid, int connection, struct err *err)
{
    reap(-1, 0, helpers);
    struct helper *place = NULL;
    size_t own = 0;
    for (struct helper *at = helpers->running; at < helpers->running + helpers->kind.most_in_all;
         at++) {
        own += at->pid && at->uid == uid;
        place = at->pid ? place : at;
    }
    if (!place || own >= helpers->kind.most_each)
        return err_set(err, ERR_TRY_LATER, "%s too many such requests under way; try again later",
                       place ? "you have" : "this node has");

    g_autofree char *folder = g_get_current_dir();
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_FREE char *program = xasprintf("%s/%s", programs, helpers->kind.program);
    AUTO_STRLIST struct strlist environment = {0};
    strlist_add(&environment, "PATH=" HOOK_SYSTEM_PATH);
    strlist_adopt(&environment, xasprintf(PATHS_SOCKET_VARIABLE "=%s/" PATHS_SOCKET, folder));
    sanitizers_hand_on(&environment);
    pid_t pid = fork();
    if (pid < 0)
        return err_sys(err, "cannot start %s", program);
    if (pid == 0)
        become_helper(program, environment.items, connection);
    *place = (struct helper){pid, uid};
    return ERR_NONE;
}
