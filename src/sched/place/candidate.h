/* candidate.h - the nodes that could have a part in a job just now, and the order to take them in.
 *
 * Private to placement.
 */
#ifndef SCHED_PLACE_CANDIDATE_H
#define SCHED_PLACE_CANDIDATE_H

#include "sched/demand/load.h"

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
struct candidate_list {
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

void candidates_sort(struct candidate_list list);
void candidates_sort_by_merit(struct candidate_list list); /* required nodes still come first */
void candidates_sort_by_position(struct candidate_list list);

/* Empty, with room for `most`. Free it with candidates_free. */
struct candidate_list candidates_new(size_t most);
void candidates_free(struct candidate_list *list);
#define AUTO_CANDIDATES __attribute__((cleanup(candidates_free)))

/* Those in both sets that have a free CPU, by position and not yet judged for any job. Unlike other
 * lists it owns its candidates. */
struct candidate_list candidates_of_nodes(const struct pool *pool, const struct bitmap *nodes,
                                          const struct bitmap *allowed);

int64_t candidates_free_cpus(struct candidate_list nodes);

/* `list` must have room. */
void candidates_assign(struct candidate_list *list, struct candidate_list other);

#endif
