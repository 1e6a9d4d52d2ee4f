#include "shepherd/keeper.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "shepherd/family.h"

enum {
    LONGEST_PAUSE_MS = 1000
};

static bool has_living_children(void)
{
    pid_t pid = 0;
    while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return pid == 0;
}

static _Noreturn void end_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        prctl(PR_SET_DUMPABLE, 0);
        raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static _Noreturn void keep(pid_t leader)
{
    closefrom(STDERR_FILENO + 1);
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    if (leader > 0)
        TEMP_FAILURE_RETRY(waitpid(leader, &status, 0));
    for (int pause_ms = 1; has_living_children();
         pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        family_kill((struct family){0});
        clock_sleep_ms(pause_ms);
    }
    end_as(status);
}

pid_t keeper_fork(void)
{
    pid_t keeper = fork();
    if (keeper != 0)
        return keeper;
    family_found();
    pid_t leader = fork();
    if (leader != 0)
        keep(leader);
    return 0;
}
