#include "cli/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base/io.h"

enum err_code signals_catch(struct signals *signals, const int *numbers, struct err *err)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *numbers; numbers++) {
        struct sigaction action = {0};
        if (*numbers == SIGHUP)
            sigaction(SIGHUP, NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaddset(&set, *numbers);
    }
    signals->fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals->fd < 0)
        return err_sys(err, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, &signals->before);
    return ERR_NONE;
}

void signals_release(struct signals *signals, bool forgets)
{
    if (signals->fd < 0)
        return;
    while (forgets && signals_next(signals->fd))
        continue;
    io_close(&signals->fd);
    sigprocmask(SIG_SETMASK, &signals->before, NULL);
}

int signals_next(int fd)
{
    struct signalfd_siginfo signal;
    return read(fd, &signal, sizeof signal) == sizeof signal ? (int)signal.ssi_signo : 0;
}
