/* errors.h - the phrases and exit statuses that people and tools know PBS's failures by. */
#ifndef DIALECT_PBS_ERRORS_H
#define DIALECT_PBS_ERRORS_H

#include <stdbool.h>

#include "base/err.h"
#include "model/job.pb-c.h"

enum {
    PBS_EXIT_USAGE = 2,
    PBS_EXIT_NEVER_RAN = 3,
};

struct pbs_error {
    const char *phrase; /* NULL if PBS has none for this kind of failure */
    int exit_status;
};

struct pbs_error pbs_error(Dialect flavour, enum err_code code);

/* Of an ended job: its script's status, 256 and a signal, or a negative number for what the
 * system did to it. False if it never ran. */
bool pbs_exit_status(Dialect flavour, const Job *job, int *status);

#endif
