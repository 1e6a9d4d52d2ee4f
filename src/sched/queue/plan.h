/* plan.h - reservations: when and where a blocked job can start, going by the time limits of what
 * runs, and what that leaves for others. Private to src/sched.
 *
 * A reservation is worked out only when some job behind it might fit, and is kept from pass to
 * pass for as long as nothing could bring it forward.
 */
#ifndef SCHED_QUEUE_PLAN_H
#define SCHED_QUEUE_PLAN_H

#include "sched/queue/state.h"
#include "sched/queue/windows.h"

/* Makes the rest of the pass honour a reservation for the lane. */
void plan_honour(struct queue *queue, struct lane *lane, bool licences_only);

/* Works out the honoured reservations. False if that had been done. */
bool plan_work_out(struct queue *queue);

/* Whether each is much work, and the queue's slices are bounded. */
bool plan_is_dear(const struct queue *queue);

/* Forgets all but the first `kept`. The pass must begin again if it honoured more. */
void plan_forget(struct queue *queue, size_t kept);

/* Takes a new holding out of what is spare. Gives how many reservations still stand. */
size_t plan_note_holding(struct queue *queue, const struct holding *holding);

/* Whether a job that runs from one time to the other is in the reservation's way. */
bool reservation_overlaps(const struct reservation *reservation, int64_t from_ms, int64_t until_ms);

struct window_query plan_window_query(const struct queue *queue, const struct demand *demand,
                                      int64_t from_ms);

/* What a job that starts at `from_ms` may have of `pool`, given the windows and the first `count`
 * reservations. It narrows queue->allowed. The result is `pool` itself, or scratch that is good
 * only for those nodes. */
const struct pool *plan_view(struct queue *queue, const struct pool *pool,
                             const struct demand *demand, int64_t from_ms, size_t count);

/* Whether windows would keep the lane's head from starting now, were the nodes empty. It must
 * be able to run on those in service. */
bool plan_is_shut_out(struct queue *queue, const struct lane *lane);

void plan_free(struct queue *queue);

#endif
