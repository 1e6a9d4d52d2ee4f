/* step_parts.h - a step of several parts, or in a heterogeneous job. Each part is laid out as a
 * step of its component, and they are joined into one step, with one run of ranks.
 */
#ifndef SCHED_STEPS_STEP_PARTS_H
#define SCHED_STEPS_STEP_PARTS_H

#include "sched/steps/step_layout.h"

/* As step_lay_out, for any step. */
MUST_USE enum err_code step_parts_lay_out(const struct site *site, const Job *job,
                                          const struct allotment *taken, const StepRequest *request,
                                          struct arena *arena, Step *step, struct err *err);

#endif
