/* signals.h - signals that a command reads from a descriptor, for a while. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "base/err.h"

/* Starts as {-1}. */
struct signals {
    int fd;
    sigset_t before; /* the mask */
};

/* `numbers` ends with 0. A SIGHUP that is ignored, as under nohup, stays so. */
MUST_USE enum err_code signals_catch(struct signals *signals, const int *numbers, struct err *err);

/* Puts the mask back. Those that were not read then take their course, unless it `forgets` them. */
void signals_release(struct signals *signals, bool forgets);

/* The next one that has come, or 0. */
int signals_next(int fd);

#endif
