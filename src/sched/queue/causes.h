/* causes.h - why an entry waits: every cause that holds, as data. */
#ifndef SCHED_QUEUE_CAUSES_H
#define SCHED_QUEUE_CAUSES_H

#include "sched/queue/queue.h"
#include "sched/queue/windows.h"

enum cause_kind {
    /* It cannot run on the nodes in service: `free` of the `total` that it could use are. */
    CAUSE_NODES_UNAVAILABLE,
    /* `counter` has `used` of `total`, and it needs `needed`. until_ms is when time alone makes
     * room, or 0. `partition` is set if the counter binds only there. */
    CAUSE_COUNTER,
    /* It needs `needed` of `licence`, and `free` of `total` are. */
    CAUSE_LICENCE,
    /* It needs `needed` of `resource` in all, and its nodes have `free` of `total`. For
     * SHORT_OF_NODES, `free` counts the nodes that have room for a part of it. */
    CAUSE_SHORTAGE,
    /* `window` keeps it off nodes that it needs, or is its own and is not open for long enough. */
    CAUSE_WINDOW,
    /* It would fit now if it were spread wider, and holds out until until_ms. */
    CAUSE_ISLAND,
    /* It fits now, but would delay `job`, for which room is reserved from until_ms. If
     * `needed` is not 0, nodes are also kept for its owner, who has that many more waiting. */
    CAUSE_RESERVED,
    /* It fits now, but a suspended job that is resuming has first call on the nodes. */
    CAUSE_RESUMING,
    /* `needed` entries that want some of the same nodes come before it; `job` is the first. */
    CAUSE_AHEAD,
    /* `needed` of its owner's equal jobs come before it; `job` is the first. */
    CAUSE_OWN_JOBS,
    /* Its claimant is over its share, which puts it behind those who are not. */
    CAUSE_OVER_SHARE,
    /* It has claimed room, which `needed` jobs leave by until_ms; `job` is the last. */
    CAUSE_EVICTING,
    /* It fits now, but the room is kept for `job`, which may preempt: from until_ms, or else as
     * soon as those in its way have gone. */
    CAUSE_CLAIMED,
    /* It fits now only as a guest, where a run of over `total` seconds is at risk, and it is
     * predicted to run for `needed`. */
    CAUSE_WARY,
};

enum shortage {
    SHORT_OF_CPUS,
    SHORT_OF_MEMORY_MIB,
    SHORT_OF_GPUS,
    SHORT_OF_TMP_MIB,
    SHORT_OF_NODES,
};

/* What puts one entry before another. With the two that have numbers, a cause's `used` is the first
 * one's, and its `total` is the other's. */
enum lead {
    LEAD_BY_AGE,
    LEAD_BY_TIER,
    LEAD_BY_PRIORITY, /* has numbers */
    LEAD_BY_WAIT,     /* it has waited long */
    LEAD_BY_SHARE,
    LEAD_BY_SIZE, /* has numbers: the seconds that each is predicted to run */
};

struct cause {
    enum cause_kind kind;
    enum shortage resource;
    enum lead lead; /* of `job`, with CAUSE_AHEAD */
    const struct counter *counter;
    const struct site_partition *partition;
    size_t licence; /* its position in the site */
    struct window_span window;
    uint64_t job; /* an entry's id */
    int64_t needed;
    int64_t used;
    int64_t free;
    int64_t total;
    int64_t until_ms; /* may be FOREVER_MS or more */
};

/* What it points to is good until the next event. */
struct causes {
    struct cause *items; /* the most binding first; the caller frees it */
    size_t count;
    int64_t reserved_ms; /* when room is reserved for this very entry; 0 if none is */
    int64_t overdue_ms; /* when it goes ahead for having waited; 0 if the policy has no such rule */
    int64_t predicted_s; /* the run time by which it is sorted; 0 likewise */
};

/* For an entry that is queued. Its cost grows with the queue, so it is not for listings. */
struct causes causes_find(struct queue *queue, const struct queue_entry *entry);

/* What the policy sorts a queued entry by. Cheap. */
struct footing {
    int64_t tier;
    bool over_share;
    bool overdrawn;     /* then it does not go ahead, however long it has waited */
    int64_t overdue_ms; /* these two as in struct causes */
    int64_t predicted_s;
};

struct footing causes_footing(const struct queue *queue, const struct queue_entry *entry);

/* The one that listings show. Cheap. */
Reason queue_reason(struct queue *queue, const struct queue_entry *entry);

#endif
