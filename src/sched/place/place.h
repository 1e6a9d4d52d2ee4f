/* place.h - choosing a job's nodes, and what it takes on each. Nothing here changes the pool. */
#ifndef SCHED_PLACE_PLACE_H
#define SCHED_PLACE_PLACE_H

#include "sched/demand/demand.h"
#include "sched/place/pool.h"

struct seat {
    size_t node;
    int64_t tasks;
    struct amount amount;
    bool as_guest; /* of the node's condo; set when the job starts */
};

/* By node, for qsort and bsearch. */
int seat_compare(const void *a, const void *b);

/* What one part of a job has on one node. */
struct piece {
    size_t part;
    size_t node;
    int64_t copies;
    int64_t tasks;
    struct amount amount;
    const struct site_partition *partition; /* of a component; else NULL */
};

/* A zeroed one is empty, and one that is filled again reuses its memory. */
struct seating {
    const struct site_partition *partition;
    struct seat *seats; /* in the order of the site's nodes */
    size_t count;
    struct piece *pieces; /* in the order of the parts; none for a plain job */
    size_t piece_count;
    const struct site_environment *environment; /* NULL for none */
};

void seating_free(struct seating *seating);
#define AUTO_SEATING __attribute__((cleanup(seating_free)))

/* Of the lowest switch that joins its nodes, which must be in one fabric. */
size_t seating_switch_level(const struct site *site, const struct seating *seating);

/* How many of the job's tasks the node could take now; 0 if it could have no part in the job. */
int64_t place_capacity(const struct demand *demand, const struct site_partition *partition,
                       const struct pool *pool, size_t node);

/* Whether the job fits on the `allowed` nodes; if so, and `seating` is not NULL, where. A job
 * takes the fewest islands, the plainest nodes, as few as it may, and the fullest that will do.
 * A demand that has a relaxed one fits only as it holds out to. Asking only whether it fits is much
 * cheaper. A copy of a demand may have its wanted_nodes, max_nodes and wanted_tasks lowered.
 * Licences only bound a range of slots. */
bool place_in_partition(const struct demand *demand, const struct demand_choice *choice,
                        const struct pool *pool, const struct bitmap *allowed,
                        struct seating *seating);

/* The same, by just one way. */
bool place_by_way(const struct demand *demand, const struct site_partition *partition,
                  const struct demand_way *way, const struct pool *pool,
                  const struct bitmap *allowed, struct seating *seating);

/* The same, in the first of its partitions where it fits. */
bool place(const struct demand *demand, const struct pool *pool, const struct bitmap *allowed,
           struct seating *seating);

/* Whether its licences are free, besides those `reserved`: counts by licence, or NULL. */
bool place_licences(const struct demand *demand, const struct pool *pool, const int64_t *reserved);

#endif
