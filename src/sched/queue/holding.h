/* holding.h - what a job that has started keeps from others, and until when. */
#ifndef SCHED_QUEUE_HOLDING_H
#define SCHED_QUEUE_HOLDING_H

#include "sched/queue/terms.h"

/* An instant from here on stands for "not known": the end of a job with no time limit, or a start
 * that waits for one. Such instants still compare, so the oldest of those jobs is counted on to
 * end first. */
#define FOREVER_MS (INT64_C(1) << 60)

enum notice {
    NOTICE_NONE,
    NOTICE_TO_PAUSE, /* at due_ms */
    NOTICE_TO_LEAVE, /* likewise */
    NOTICE_STOPPING, /* since due_ms, for some other cause */
    NOTICE_OUSTED,   /* it is being killed, so nothing can make it go sooner */
};

/* What decides whether, when and at what loss a job can be preempted. */
struct tenure {
    int64_t start_ms;
    int64_t clock_ms;  /* its start, plus the suspensions that are over */
    int64_t paused_ms; /* when the present one began; 0 if it runs */
    int64_t limit_ms;  /* when it reaches its time limit; 0 if that is not known */
    enum notice notice;
    int64_t due_ms;
    bool runs_once; /* it would not be requeued */
};

static inline bool tenure_is_warned(const struct tenure *tenure)
{
    return tenure->notice == NOTICE_TO_PAUSE || tenure->notice == NOTICE_TO_LEAVE;
}

enum fate {
    FATE_STAYS,
    FATE_PAUSES,
    FATE_LEAVES,
};

struct holding {
    uint64_t id;
    struct terms *terms;
    const char *window;     /* the one that it named; NULL for none */
    struct seating seating; /* what it has now; the partition is NULL if the site has lost it */
    struct demand_licence *licences;
    size_t licence_count;
    int64_t end_ms; /* it may be past */

    struct extent extent; /* as its counters are charged */
    struct counted_time time;
    struct tenure tenure;

    /* The queue's own. */
    enum fate promised; /* to the claims so far */
    uint64_t listed_in;
};

/* For a node on which it has one. */
const struct seat *holding_seat_on(const struct holding *holding, size_t node);

/* The end of a job that starts then. */
int64_t holding_end_ms(int64_t start_ms, int64_t limit_s);

/* The copy is one block, which the caller frees. */
struct holding *holding_copy(const struct holding *holding);

#endif
