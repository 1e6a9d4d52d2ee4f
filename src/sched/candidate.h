/* candidate.h - the nodes that could have a part in a job just now, and the order to take them in.
 *
 * Private to placement.
 */
#ifndef SCHED_CANDIDATE_H
#define SCHED_CANDIDATE_H

#include "sched/load.h"

struct candidate {
    size_t node;
    size_t island;
    struct load capacity;
    int64_t merit; /* how far it goes towards the job's totals */
    int64_t free_cpus;
    int64_t free_memory_mib;
    int free_gpus;
    int grade;
    bool required;
    bool spared;  /* it has GPUs, and the job wants none */
    bool strands; /* the job alone would leave its free GPUs without a CPU or memory */
};

/* Borrows its candidates. Unless a call says otherwise they are in candidate_compare's order. */
struct lineup {
    const struct candidate **items;
    size_t count;
};

/* One attempt to place a job. */
struct attempt {
    const struct demand *demand;
    const struct site_partition *partition;
    const struct demand_way *way;
    const struct pool *pool;

    /* Neighbours are mostly alike, so the last answer is kept. */
    const struct site_node *last_node;
    struct amount last_room;
    struct candidate last;
};

/* Good until the next call. NULL if the node can have no part in the job. */
const struct candidate *candidate_judge(struct attempt *attempt, size_t node);

/* Required nodes, then by grade, the most use, and the fullest. */
int candidate_compare(const struct candidate *a, const struct candidate *b);

void lineup_sort(struct lineup lineup);
void lineup_sort_by_merit(struct lineup lineup); /* required nodes still come first */
void lineup_sort_by_position(struct lineup lineup);

/* Empty, with room for `most`. Free it with lineup_free. */
struct lineup lineup_new(size_t most);
void lineup_free(struct lineup *lineup);
#define AUTO_LINEUP __attribute__((cleanup(lineup_free)))

/* Those in both sets that have a free CPU, by position and not yet judged for any job. Unlike other
 * lineups it owns its candidates. */
struct lineup lineup_of_nodes(const struct pool *pool, const struct bitmap *nodes,
                              const struct bitmap *allowed);

int64_t lineup_free_cpus(struct lineup nodes);

/* `lineup` must have room. */
void lineup_assign(struct lineup *lineup, struct lineup other);

#endif
