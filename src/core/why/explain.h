/* explain.h - the answer to "why does this job wait?". */
#ifndef CORE_WHY_EXPLAIN_H
#define CORE_WHY_EXPLAIN_H

#include "core/state.h"

/* It takes several rounds of caller->outlook, and tells of the moment of the first. The
 * explanation lives in the arena. */
MUST_USE enum err_code explain_job(struct core *core, const struct caller *caller,
                                   const JobRef *ref, struct arena *arena,
                                   Explanation **explanation, struct err *err);

#endif
