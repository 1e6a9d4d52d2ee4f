/* holding.h - what a job that has started keeps from others, and until when. */
#ifndef SCHED_HOLDING_H
#define SCHED_HOLDING_H

#include "sched/terms.h"

/* An instant from here on stands for "not known": the end of a job with no time limit, or a start
 * that waits for one. Such instants still compare, so the oldest of those jobs is counted on to
 * end first. */
#define FOREVER_MS (INT64_C(1) << 60)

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
};

/* The end of a job that starts then. */
int64_t holding_end_ms(int64_t start_ms, int64_t limit_s);

/* The copy is one block, which the caller frees. */
struct holding *holding_copy(const struct holding *holding);

#endif
