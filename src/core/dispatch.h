/* dispatch.h - giving free resources to jobs: now, and in a forecast. */
#ifndef CORE_DISPATCH_H
#define CORE_DISPATCH_H

#include "core/state.h"

/* Resumes what can be resumed, and starts up to `most` jobs. True if it got that far. */
bool dispatch(struct core *core, size_t most);

/* Fills in when and where a new job would start, behind the jobs now queued. */
MUST_USE enum err_code dispatch_forecast(struct core *core, const JobRequest *request,
                                         struct shape *shape, struct arena *arena,
                                         Submitted *forecast, struct err *err);

#endif
