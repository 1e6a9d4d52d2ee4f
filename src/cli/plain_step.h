/* plain_step.h - a step whose command has no say in its resources, as pbsdsh's has none.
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
    ProtobufCBinaryData environment; /* if it is absent, this process's */
    bool fresh_environment;
    bool has_input;
    bool pty;
    bool x11;
    bool ends_job;
};

/* Runs it to its end, reports any failure, and gives the status to exit with. */
int plain_step_run(const struct plain_step *step, struct arena *arena);

/* The running job that this process is in. */
MUST_USE enum err_code plain_step_find_job(struct arena *arena, const Job **job, struct err *err);

#endif
