/* step_calls.h - the calls of srun, salloc and their kin, which only a job's owner may make.
 *
 * All but Finish are answered through the sink, unless they fail.
 */
#ifndef CORE_STEPS_STEP_CALLS_H
#define CORE_STEPS_STEP_CALLS_H

#include "core/state.h"

/* For CreateStep, JoinStep, Attend and Finish. */
MUST_USE enum err_code step_calls_answer(struct core *core, const struct caller *caller,
                                         const Call *call, struct err *err);

#endif
