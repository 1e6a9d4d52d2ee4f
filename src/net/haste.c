#include "net/haste.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

#include "base/io.h"

enum {
    PERIOD_US = 5000
};

static void on_alarm(UNUSED int number)
{
}

int haste_begin(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    return setitimer(ITIMER_REAL, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
}

void haste_end(UNUSED const int *unused)
{
    int cause = errno;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    errno = cause;
}

void haste_close(int *fd)
{
    if (*fd < 0)
        return;
    IN_HASTE;
    io_close(fd);
}
