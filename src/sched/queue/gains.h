/* gains.h - what a walk into the future has freed for one job, and when it is worth trying to place
 * it there. Private to src/sched. The future is queue->future.
 */
#ifndef SCHED_QUEUE_GAINS_H
#define SCHED_QUEUE_GAINS_H

#include "sched/queue/closeness.h"
#include "sched/queue/state.h"

struct gains {
    struct queue *queue;
    const struct mould *mould;
    struct yield yield;
    struct closeness closeness;
    struct bitmap *useful; /* the nodes that add to the yield */
    bool has_grown;        /* since the last try */

    size_t chances;
    size_t next_try; /* a number of chances */
    int64_t work_before_try;
    int64_t failed_work;
};

/* With what the future has on the nodes so far. */
struct gains gains_new(struct queue *queue, const struct lane *lane, const struct bitmap *nodes);
void gains_free(struct gains *gains);
#define AUTO_GAINS __attribute__((cleanup(gains_free)))

/* On one of those nodes. */
void gains_give_back(struct gains *gains, size_t node, struct amount amount);

/* Once the tries have cost much, they come further and further apart. So that no start slips for
 * that, one is always made at the last chance of all, when `next_ms` is 0, and at the last by
 * `had_ms`, the start that was found before. Report a try that fails. */
bool gains_are_worth_a_try(struct gains *gains, int64_t at_ms, int64_t next_ms, int64_t had_ms);
void gains_note_failure(struct gains *gains);

#endif
