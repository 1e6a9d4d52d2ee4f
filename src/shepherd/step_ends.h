/* step_ends.h - how a shepherd's steps ended, and which of those ends are still to be sent.
 *
 * It does no I/O. A zeroed one is empty, and what it gives out lasts until it is freed.
 */
#ifndef SHEPHERD_STEP_ENDS_H
#define SHEPHERD_STEP_ENDS_H

#include <stdbool.h>

#include "model/agent.pb-c.h"

enum {
    STEP_ENDS_LATEST = 256
};

struct step_ends {
    struct step_end **by_id;
    size_t count;
    struct step_end *newest;
    struct step_end *first_unsent;
    struct step_end *last_unsent;
    StepEnded *latest[STEP_ENDS_LATEST];
};

void step_ends_free(struct step_ends *ends);

/* Copies the end of a step that has none yet. An errand's is kept, but never sent. */
void step_ends_add(struct step_ends *ends, const StepEnded *ended);

/* NULL if there is none. */
const StepEnded *step_ends_find(const struct step_ends *ends, uint32_t step);

/* Has it sent again, if there is one. */
void step_ends_repeat(struct step_ends *ends, uint32_t step);

/* NULL if all have been taken. */
StepEnded *step_ends_take_unsent(struct step_ends *ends);

/* Sets Ended.steps, the newest first. */
void step_ends_attach(struct step_ends *ends, Ended *ended);

#endif
