/* openings.h - what the nodes with a free CPU could give a job now, summed up so that a pass can
 * turn most lanes away at a glance. Private to src/sched.
 */
#ifndef SCHED_OPENINGS_H
#define SCHED_OPENINGS_H

#include "sched/state.h"

/* Sets queue->allowed to the nodes on which the pass may still start something. */
void openings_allow(struct queue *queue);

/* Brings queue->offer up to date, and the turf's too unless it is NULL. */
void openings_survey(struct queue *queue, struct turf *turf);

static inline bool offer_might_meet(const struct offer *offer, const struct need *need)
{
    return need_is_within(need, &offer->brief) || need_is_within(need, &offer->lasting);
}

/* A closer look, node by node, after a survey. */
bool openings_might_seat(const struct queue *queue, const struct mould *mould);

#endif
