/* salloc_child.h - salloc's command, which on a terminal is run as a shell would run it: in a
 * process group of its own that has the terminal. */
#ifndef CLI_SLURM_SALLOC_CHILD_H
#define CLI_SLURM_SALLOC_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

#include "base/err.h"

struct child {
    pid_t pid;
    bool has_terminal;
    struct termios modes; /* as they were found */
};

/* `mask` is the signal mask that it is to have. If it cannot be executed, it says so and exits. */
MUST_USE enum err_code child_start(struct child *child, char **words, char **variables,
                                   const sigset_t *mask, struct err *err);

/* For each SIGCHLD. True once it has ended, with its wait status. If it was stopped, this process
 * stops too, and both go on together. */
bool child_has_ended(struct child *child, int *status);

void child_signal(const struct child *child, int signal);

#endif
