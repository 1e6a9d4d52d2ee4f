/* openings.h - what the nodes with a free CPU could give a job now, summed up so that a pass can
 * turn most lanes away at a glance. Private to src/sched.
 */
#ifndef SCHED_QUEUE_OPENINGS_H
#define SCHED_QUEUE_OPENINGS_H

#include "sched/queue/state.h"

/* Sets queue->allowed to the nodes on which the pass may still start something. */
void openings_allow(struct queue *queue);

/* Brings queue->offer up to date, and the reach group's too unless it is NULL. */
void openings_survey(struct queue *queue, struct reach_group *reach_group);

/* A job has started in a pass that presses on. The offers stay as they were, which is too high. */
void openings_take(struct queue *queue, const struct seat *seat);

static inline bool offer_might_meet(const struct offer *offer, const struct need *need)
{
    return need_is_within(need, &offer->brief) || need_is_within(need, &offer->lasting);
}

/* By the reach group's offer, and by what it is known to have been unable to meet. */
bool openings_might_meet(struct queue *queue, struct reach_group *reach_group,
                         const struct need *need);

/* A closer look, node by node, at a slot that has passed that test, within the reservations that
 * are worked out. If it passes, queue->allowed has the nodes worth trying, and none that headroom
 * keeps from it; `narrowed` says whether any is. */
bool openings_might_seat(struct queue *queue, const struct slot *slot, bool *narrowed);

#endif
