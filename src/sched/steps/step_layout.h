/* step_layout.h - the nodes, ranks, CPUs, memory and GPUs of a step, within what its job holds. */
#ifndef SCHED_STEPS_STEP_LAYOUT_H
#define SCHED_STEPS_STEP_LAYOUT_H

#include "base/arena.h"
#include "sched/steps/allotment.h"
#include "site/site.h"

/* Fills in the step's request, shares and counts, in the arena. ERR_TRY_LATER if it must wait for
 * other steps; any other failure says why it never will fit. */
MUST_USE enum err_code step_lay_out(const struct site *site, const Job *job,
                                    const struct allotment *taken, const StepRequest *request,
                                    struct arena *arena, Step *step, struct err *err);

#endif
