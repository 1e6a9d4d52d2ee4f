/* demand.h - a job's resources, resolved against the site: numbers with their defaults filled in,
 * and the nodes that it could use in each of its partitions.
 */
#ifndef SCHED_DEMAND_DEMAND_H
#define SCHED_DEMAND_DEMAND_H

#include "model/filesystem.h"
#include "model/gpus.h"
#include "site/site.h"

struct constraint;
struct pool;

/* One way to run in a partition: by the job's preference, or by its constraint. */
struct demand_way {
    const struct constraint *constraint;
    struct bitmap *nodes;
    int64_t min_nodes; /* the job's, within the partition's */
    int64_t wanted_nodes;
    int64_t max_nodes;
    int lowest_grade; /* of its nodes */
    bool within_fabric;
    bool contiguous;

    /* What it holds out for. */
    size_t most_islands;
    size_t highest_level; /* of the switch that joins its nodes */
    bool off_gpu_nodes;
};

struct demand_choice {
    const struct site_partition *partition;
    struct bitmap *nodes; /* of all its ways */
    struct demand_way ways[2];
    size_t way_count;

    /* For a demand of copies, which has no ways. */
    size_t highest_level; /* of the switch that it holds out for */
    bool thrifty;         /* it fits only if its default memory gives way on empty nodes */
};

struct demand_licence {
    size_t position; /* in the site */
    int64_t count;
    int64_t for_each_task; /* of the count, which is for the least number of tasks */
};

/* The other kinds are placed by their parts. Their own numbers are only bounds: see compound.h. */
enum demand_kind {
    DEMAND_PLAIN,
    DEMAND_OF_COPIES,
    DEMAND_OF_SLOTS,
    DEMAND_OF_COMPONENTS,
};

struct demand {
    enum demand_kind kind;
    struct demand_part *parts;
    size_t part_count;
    Parallel *parallel;   /* which it owns; NULL unless it is of slots */
    int64_t wanted_tasks; /* the most slots that it takes; else 0 */
    bool fills_nodes;     /* in turn, rather than spread its tasks evenly */

    int64_t min_nodes;
    int64_t wanted_nodes; /* it takes this many, if they are there */
    int64_t max_nodes;
    int64_t tasks;            /* 0 if they follow from the nodes */
    int64_t tasks_per_node;   /* exact if `tasks` is 0; else the most */
    int64_t tasks_per_socket; /* the most; 0 for any */
    int64_t tasks_per_core;   /* likewise */
    int64_t cpus_per_task;
    int64_t min_cpus_per_node;
    MemoryBasis memory_basis;
    int64_t memory_mib;
    int64_t tmp_mib;
    bool exclusive;
    bool whole_cores;     /* each of its CPUs takes a core */
    struct gpu_need gpus; /* its types are the site's own strings */
    int64_t cpus_per_gpu;
    int64_t tasks_per_lot; /* if its tasks follow a total of GPUs; then `tasks` is 0 */
    struct demand_licence *licences;
    size_t licence_count;
    filesystem_set filesystems;
    int64_t time_limit_s;
    char *window; /* the reservation that it names, which it owns; NULL for none */
    /* If it holds out for an island: once it has waited patience_ms, the scheduler places
     * `relaxed` instead, which it owns, and which fits wherever it does. Else NULL. The two share
     * all that they point to. */
    struct demand *relaxed;
    int64_t patience_ms;

    struct constraint *constraint;
    struct constraint *preference; /* NULL for none */
    struct bitmap *required;
    size_t required_count;
    struct demand_choice *choices; /* by priority, then as the job lists them; at least one */
    size_t choice_count;
    struct bitmap *reach; /* the nodes of all choices */
    struct bitmap *home;  /* those of them that are in its user's own condos; NULL if none is */
};

/* Refuses, with the limit and the numbers, what could never run on the `within` nodes of an empty
 * pool, or on any if that is NULL. Partitions that could never run it are left out, if another
 * could. The caller owns the result. */
MUST_USE enum err_code demand_new(const struct pool *empty, const Resources *resources,
                                  int64_t time_limit_s, const struct bitmap *within,
                                  struct demand **demand, struct err *err);

/* For one copy of a chunk: it has the chunk's numbers and constraints, and no choices. */
MUST_USE enum err_code demand_new_bare(const struct site *site, const Chunk *chunk,
                                       struct demand **demand, struct err *err);
void demand_free(struct demand *demand);

/* As it is placed when it holds out for nothing. */
static inline const struct demand *demand_relaxed(const struct demand *demand)
{
    return demand->relaxed ? demand->relaxed : demand;
}

/* Both name what is unknown, and what was probably meant. */
MUST_USE enum err_code demand_find_partition(const struct site *site, const char *name,
                                             const struct site_partition **partition,
                                             struct err *err);
MUST_USE enum err_code demand_find_nodes(const struct site *site, const char *host_list,
                                         struct bitmap *nodes, struct err *err);

#endif
