#include "base/signal_reset.h"

#include <signal.h>
#include <stddef.h>

void signal_reset_all(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
