/* progress.h - how far a job, an array or a task has got, for those who depend or wait on it. */
#ifndef CORE_JOBS_PROGRESS_H
#define CORE_JOBS_PROGRESS_H

#include "core/jobs/watch.h"
#include "core/state.h"

struct progress {
    bool known;
    bool started; /* or ended without starting */
    bool ended;
    bool failed; /* in any part, so far */
    int64_t started_ms;
    struct job *job;     /* its one record, if it has one */
    struct array *array; /* if it is a whole array */
};

struct progress progress_of(const struct core *core, struct target target);

#endif
