/* terms.h - on whose behalf a job runs, and which limits it counts against.
 *
 * Whoever makes claimants and terms owns them, and keeps them while any entry or holding names
 * them. Jobs of one association and QOS must share one `struct terms`, or each is judged alone.
 */
#ifndef SCHED_QUEUE_TERMS_H
#define SCHED_QUEUE_TERMS_H

#include <glib.h>

#include "sched/queue/counter.h"
#include "sched/queue/run_history.h"

/* A claimant's place in fair share, among those who are now waiting. */
struct standing {
    uint32_t rank; /* 0 is the best served next; equals may share one */
    uint32_t over; /* at how many levels of the tree it is over its share, at a rival's cost */
    double share;  /* of the machine, 0 to 1; 0 stands for an equal one */
    int32_t tier;  /* added to that of its terms, as when a spent allocation turns opportunistic */
};

/* One user in one account. Start from a zeroed one; all but `owner` is the queue's to change. */
struct claimant {
    void *owner;
    struct standing standing; /* see queue_set_standing */
    size_t waiting;           /* entries in the queue, with their more_tasks */

    struct run_history run_history;
    size_t lessons;    /* learnt since its lanes were last reordered */
    double debt_cpu_s; /* what its promoted jobs have drawn on its allowance, as of debt_ms */
    int64_t debt_ms;
    bool overdrawn;
    GQueue lanes;
    size_t contender; /* its place in queue_contenders, while it is waiting */
    GList unsorted;   /* its data is set while its lanes wait to be reordered */
};

struct charge {
    struct counter *counter;
    const struct site_partition *partition; /* only for a job that runs there; NULL for any */
};

/* Change them only while no entry or holding names them. */
struct terms {
    struct claimant *claimant; /* never NULL */
    int32_t tier;              /* higher first, whatever else holds */
    struct charge *charges;
    size_t charge_count;

    const char *qos;  /* NULL for none */
    char **outranked; /* the QOS whose jobs these may preempt */
    size_t outranked_count;
    PreemptRule rule; /* by which these give way to another QOS */
};

#endif
