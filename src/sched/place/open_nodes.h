/* open_nodes.h - the nodes that are open to one attempt to place a job. Private to placement.
 *
 * Idle neighbours that are alike, and in one island, differ only in their positions. Where there
 * are many, each run of them is folded into its first, so that it is judged once.
 */
#ifndef SCHED_PLACE_OPEN_NODES_H
#define SCHED_PLACE_OPEN_NODES_H

#include "sched/place/pool.h"

/* It borrows its arrays. */
struct open_nodes {
    const uint32_t *items; /* positions, in order */
    size_t count;
    const uint32_t *lengths; /* of the run that each begins; NULL if none is folded */
    size_t node_count;       /* in all the runs */
};

static inline struct open_nodes open_nodes_of(const uint32_t *nodes, size_t count)
{
    return (struct open_nodes){nodes, count, NULL, count};
}

static inline uint32_t open_nodes_length(struct open_nodes open, size_t item)
{
    return open.lengths ? open.lengths[item] : 1;
}

/* The `count` nodes that are in both sets and have a free CPU. `storage` needs room for twice as
 * many. */
struct open_nodes open_nodes_fold(const struct pool *pool, const struct bitmap *nodes,
                                  const struct bitmap *allowed, size_t count, uint32_t *storage);

/* The first `most` of them, with no more than `most_of_a_run` from any one run. */
struct open_nodes open_nodes_unfold(struct open_nodes open, size_t most, size_t most_of_a_run,
                                    uint32_t *storage);

#endif
