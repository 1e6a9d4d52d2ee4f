/* headroom.h - nodes that are kept from jobs over their share. Private to src/sched.
 *
 * A reservation holds room for one job. If all that came free beside it went to backfill, a flood
 * of small jobs would let its owner start only one at a time, whatever their share. So those who
 * are further over their share than the owner must leave the emptiest nodes to clear for the
 * owner's other waiting jobs.
 */
#ifndef SCHED_QUEUE_HEADROOM_H
#define SCHED_QUEUE_HEADROOM_H

#include "sched/queue/state.h"

/* Whether the reservation, which must be worked out, keeps nodes from the lane's head now. */
bool headroom_applies(const struct queue *queue, const struct reservation *reservation,
                      const struct lane *lane);

/* Takes out of queue->allowed what the first `count` reservations keep from the lane's head, were
 * it to start now. They must be worked out. False if they keep nothing from it. */
bool headroom_narrow(struct queue *queue, const struct lane *lane, size_t count);

#endif
