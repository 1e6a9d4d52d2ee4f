#include "cli/slurm/salloc_child.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/report.h"

static bool is_in_foreground(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* From the background, this would stop the process unless SIGTTOU is blocked. */
static void give_terminal(pid_t group, const struct termios *modes)
{
    sigset_t output;
    sigset_t before;
    sigemptyset(&output);
    sigaddset(&output, SIGTTOU);
    sigprocmask(SIG_BLOCK, &output, &before);
    tcsetpgrp(STDIN_FILENO, group);
    if (modes)
        tcsetattr(STDIN_FILENO, TCSADRAIN, modes);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static _Noreturn void execute(char **words, char **variables)
{
    environ = variables;
    execvp(words[0], words);
    if (errno == ENOENT && !strchr(words[0], '/')) {
        AUTO_FREE char *here = xasprintf("./%s", words[0]);
        execv(here, words);
    }
    report_error("Unable to exec command \"%s\": %s", words[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

enum err_code child_start(struct child *child, char **words, char **variables, const sigset_t *mask,
                          struct err *err)
{
    /* In a pipeline the terminal stays with the group, since a pager may need it. */
    child->has_terminal =
        is_in_foreground() && isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &child->modes) == 0;
    signal(SIGCHLD, SIG_DFL);
    child->pid = fork();
    if (child->pid < 0)
        return err_sys(err, "cannot fork");
    if (child->has_terminal)
        setpgid(child->pid, child->pid);
    if (child->pid > 0)
        return ERR_NONE;
    if (child->has_terminal)
        give_terminal(getpid(), NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execute(words, variables);
}

static void stop_with(struct child *child)
{
    struct termios own_modes;
    bool has_modes = tcgetattr(STDIN_FILENO, &own_modes) == 0;
    if (tcgetpgrp(STDIN_FILENO) == child->pid)
        give_terminal(getpgrp(), &child->modes);
    kill(0, SIGTSTP);
    if (is_in_foreground())
        give_terminal(child->pid, has_modes ? &own_modes : NULL);
    kill(-child->pid, SIGCONT);
}

bool child_has_ended(struct child *child, int *status)
{
    if (waitpid(child->pid, status, WNOHANG | (child->has_terminal ? WUNTRACED : 0)) <= 0)
        return false;
    if (WIFSTOPPED(*status)) {
        stop_with(child);
        return false;
    }
    /* After `bg`, the terminal is the outer shell's, and stays so. */
    pid_t holder = tcgetpgrp(STDIN_FILENO);
    if (child->has_terminal && (holder == child->pid || kill(-holder, 0) < 0))
        give_terminal(getpgrp(), WIFSIGNALED(*status) ? &child->modes : NULL);
    return true;
}

void child_signal(const struct child *child, int signal)
{
    kill(child->has_terminal ? -child->pid : child->pid, signal);
}
