/* claims.h - jobs that have a right to room which others are using: a condo's owners on their own
 * nodes, and jobs of a QOS that preempts others. docs/condos.md has the rules.
 *
 * These are judged ahead of the ordinary pass, and apart from it. The result is a series of moves,
 * which the caller carries out. Until then, and until those in the way have gone, the room is kept
 * from everyone else.
 */
#ifndef SCHED_CLAIMS_CLAIMS_H
#define SCHED_CLAIMS_CLAIMS_H

#include "sched/queue/queue.h"

enum move_kind {
    MOVE_START,    /* `entry`, on `seating`, unless it has left the queue since the last move */
    MOVE_WARN,     /* `holding`: it has until due_ms */
    MOVE_OUST,     /* `holding`, now */
    MOVE_REPRIEVE, /* `holding`: its grace is over, and nobody needs its room any more */
};

struct move {
    enum move_kind kind;
    struct queue_entry *entry; /* that starts, or for whose sake it is; NULL with a reprieve */
    struct seating seating;
    struct holding *holding;
    const struct site_condo *condo; /* whose rule applies; NULL for that of the holding's QOS */
    const PreemptRule *rule;
    bool pauses;   /* else it loses its work */
    bool runs_out; /* it has reached its own time limit, and is only hurried */
    int64_t due_ms;
};

/* NULL if there is none. Call it until then before each queue_next, and again once that has given
 * NULL. A move is good until the next call, and the caller must first bring the holding's tenure
 * up to date, or let it go. */
const struct move *queue_next_move(struct queue *queue);

/* Whether there are moves that must be made before anything else happens to the queue. */
bool queue_has_moves_in_hand(const struct queue *queue);

/* False if something is left to judge, although queue_next has given NULL. */
bool queue_is_settled(const struct queue *queue);

/* For a caller that keeps the holding, rather than hold it afresh. */
void queue_warn(struct queue *queue, struct holding *holding, enum notice notice, int64_t due_ms);

bool queue_is_claimed(const struct queue *queue, size_t node);

/* What is free of the node and not claimed, once there are no moves. */
struct amount queue_unclaimed(const struct queue *queue, size_t node);

#endif
