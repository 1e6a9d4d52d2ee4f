/* dispatch.h - giving free resources to jobs: now, and in a forecast. */
#ifndef CORE_JOBS_DISPATCH_H
#define CORE_JOBS_DISPATCH_H

#include "core/state.h"

static inline struct job *job_of_entry(struct queue_entry *entry)
{
    return (struct job *)((char *)entry - offsetof(struct job, entry));
}

/* Resumes what can be resumed, and starts up to `most` jobs. True if it got that far. */
bool dispatch(struct core *core, size_t most);

/* Brings fair share up to date, for whoever is about to show the order of the queue. */
void dispatch_refresh_order(struct core *core);

/* Asks the outlook when and where an admitted job would start, or, once that has run, fills it in.
 * The start is 0 if none can be foreseen. */
MUST_USE enum err_code dispatch_forecast(struct core *core, struct outlook *outlook,
                                         const Job *record, struct shape *shape,
                                         struct arena *arena, Submitted *forecast, struct err *err);

#endif
