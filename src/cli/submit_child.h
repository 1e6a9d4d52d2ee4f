/* submit_child.h - has sbatch or qsub itself submit a job, so that it is read, and refused, in just
 * the same way. */
#ifndef CLI_SUBMIT_CHILD_H
#define CLI_SUBMIT_CHILD_H

#include <stdint.h>

#include "base/err.h"

struct submit_child {
    const char *program; /* one of ours */
    char *const *argv;   /* whose first word heads its messages */
    char *const *variables;
    const char *input;  /* may be NULL */
    const char *folder; /* likewise */
};

/* Its output must begin with the id. If it has said why it failed, the error is ERR_DENIED. */
MUST_USE enum err_code submit_child_run(const struct submit_child *child, uint64_t *job_id,
                                        struct err *err);

#endif
