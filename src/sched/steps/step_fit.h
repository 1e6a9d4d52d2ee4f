/* step_fit.h - which of a job's nodes take a step, and how many of its tasks each takes. */
#ifndef SCHED_STEPS_STEP_FIT_H
#define SCHED_STEPS_STEP_FIT_H

#include "sched/steps/allotment.h"
#include "sched/steps/step_wish.h"

struct step_seat {
    uint32_t tasks;
    uint32_t gpu_lots;
};

/* Fills in a seat for each of the job's shares, and returns how many have tasks; 0 if the step does
 * not fit. `taken` may be NULL, for a job with no other step. */
uint32_t step_fit(const struct step_wish *wish, const struct allotment *taken,
                  struct step_seat *seats);

/* That of the share's node, which is empty if the site has lost it. */
const Hardware *step_hardware(const struct step_wish *wish, const Share *share);

/* Of those that the job holds there, the ones that it runs on. */
uint32_t step_usable_cpus(const struct step_wish *wish, const Share *share);

#endif
