/* submit.h - taking in a new job, or saying when it would start. */
#ifndef CORE_JOBS_SUBMIT_H
#define CORE_JOBS_SUBMIT_H

#include "core/state.h"

/* What `submitted` points to lives in the arena. */
MUST_USE enum err_code submit_job(struct core *core, const struct caller *caller,
                                  const Submit *submit, struct arena *arena, Submitted *submitted,
                                  struct err *err);

#endif
