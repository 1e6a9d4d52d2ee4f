/* timeline.h - the holdings in the order of their ends. Private to src/sched.
 *
 * They lie in short arrays, each beside what it frees, so that a walk into the future runs through
 * memory and seldom needs the holdings themselves.
 */
#ifndef SCHED_QUEUE_TIMELINE_H
#define SCHED_QUEUE_TIMELINE_H

#include "sched/queue/holding.h"

struct release {
    int64_t end_ms;
    struct holding *holding;
    size_t node; /* SITE_NOT_FOUND unless `amount`, on this one node, is all that it has */
    struct amount amount;
};

/* A zeroed one is empty, and an empty one needs no freeing. It borrows the holdings. */
struct timeline {
    struct stretch *stretches;
    size_t stretch_count;
    size_t count;
};

/* A holding's end and id must not change while it is in. */
void timeline_insert(struct timeline *timeline, struct holding *holding);
void timeline_remove(struct timeline *timeline, const struct holding *holding);

/* Start from a zeroed one. Good until the timeline changes. */
struct timeline_walk {
    size_t stretch;
    size_t at;
};

/* NULL at the end. */
const struct release *timeline_next(const struct timeline *timeline, struct timeline_walk *walk);

#endif
