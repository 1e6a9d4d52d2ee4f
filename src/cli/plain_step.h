/* plain_step.h - a step whose command has no say in its resources, as with pbsdsh or qrsh.
 *
 * It runs beside any other step, and has all that the job has on its nodes.
 */
#ifndef CLI_PLAIN_STEP_H
#define CLI_PLAIN_STEP_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

struct plain_step {
    uint64_t job_id;
    Dialect dialect;
    const char *nodes; /* one for each task, with commas */
    char **command;    /* NULL-ended */
    const char *folder;
    char **environment; /* NULL-ended */
    bool fresh_environment;
    const Batch *manner; /* whose umask and limits it has; NULL for this process's umask */
    bool hides_statuses; /* a task's failure is told only by the exit status */
    bool has_input;
    bool pty;
    bool x11;
    bool ends_job;
};

/* Runs it to its end, reports any failure, and gives the status to exit with. */
int plain_step_run(const struct plain_step *step, struct arena *arena);

/* A job that runs, with its Batch. */
MUST_USE enum err_code plain_step_find_job(uint64_t id, struct arena *arena, const Job **job,
                                           struct err *err);

#endif
