/* load.h - a job's part on one node: how large it could be, and what it would take. */
#ifndef SCHED_DEMAND_LOAD_H
#define SCHED_DEMAND_LOAD_H

#include "sched/demand/demand.h"
#include "sched/place/pool.h"

struct load {
    int64_t tasks;
    int64_t lots; /* of GPUs */
};

/* The most of each that fits in `room`, and they fit together; no tasks if the node can have no
 * part in the job. */
struct load load_most(const struct demand *demand, const struct site_partition *partition,
                      const struct site_node *node, struct amount room);

/* Given the node's part of the job's totals, fills in whatever has no total. */
struct load load_complete(const struct demand *demand, struct load part);

/* The smallest complete load that a node could have. */
struct load load_least(const struct demand *demand);

/* What a complete load uses, without the threads and GPUs that it only keeps from others. */
int64_t load_cpus(const struct demand *demand, struct load load);
int64_t load_gpus(const struct demand *demand, struct load load);

/* What a complete load that fits would hold. */
struct amount load_cost(const struct demand *demand, const struct site_partition *partition,
                        const struct site_node *node, struct load load, gpu_set free_gpus);

/* The same, without what it holds only because it has the node to itself. */
struct amount load_own_cost(const struct demand *demand, const struct site_partition *partition,
                            const struct site_node *node, struct load load, gpu_set free_gpus);

bool load_takes_whole_node(const struct demand *demand, const struct site_partition *partition,
                           const struct site_node *node);

/* As far as the node's sockets and cores limit them. */
int64_t load_most_tasks(const struct demand *demand, const struct site_node *node);

#endif
