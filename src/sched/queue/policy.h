/* policy.h - the order of the lanes. Private to src/sched; docs/scheduling.md gives the reasons. */
#ifndef SCHED_QUEUE_POLICY_H
#define SCHED_QUEUE_POLICY_H

#include "sched/queue/state.h"

/* The values of KEY_RUNG. A policy that has none leaves every lane on the first. */
enum rung {
    RUNG_QUICK,
    RUNG_PROMOTED,
    RUNG_WITHIN_SHARE,
    RUNG_OVER_SHARE,
};

/* The lane's key as of now. It notes in the lane and the queue when time will change it. */
struct key policy_key(struct queue *queue, struct lane *lane);

/* The same, for a lane whose head has changed. */
struct key policy_next_key(struct queue *queue, struct lane *lane);

/* Reorders whatever time has changed. */
void policy_follow_time(struct queue *queue);

/* A large queue only notes whose lanes are to be reordered. This does the next; false if there is
 * none. */
bool policy_sort_next(struct queue *queue);
bool policy_is_sorted(const struct queue *queue);

/* The claimant has no lane left. */
void policy_forget(struct queue *queue, struct claimant *claimant);

/* From when a job counts as having waited too long, whatever the policy. */
int64_t policy_overdue_ms(int64_t since_ms);

int64_t policy_predict_s(const struct lane *lane);

/* Halfway, geometrically, from that to its time limit. */
double policy_size_s(const struct lane *lane);

/* The claimant's share of the machine, among those who are waiting. */
double policy_due_cpus(const struct queue *queue, const struct claimant *claimant);

/* Its head is about to start. This may reorder lanes. */
void policy_note_start(struct queue *queue, const struct lane *lane, const struct seating *seating);

#endif
