/* step_fit.h - which of a job's nodes take a step, and how many of its tasks each takes. */
#ifndef SCHED_STEP_FIT_H
#define SCHED_STEP_FIT_H

#include "sched/allotment.h"
#include "sched/step_wish.h"

/* Fills in the tasks on each of the job's shares, and returns how many nodes have any; 0 if it does
 * not fit. `taken` may be NULL, for a job with no other step. */
uint32_t step_fit(const struct step_wish *wish, const struct allotment *taken, uint32_t *tasks_on);

/* Whether this one of the share's GPUs is of the type that the step wants. */
bool step_gpu_suits(const struct step_wish *wish, const Share *share, size_t gpu);

#endif
