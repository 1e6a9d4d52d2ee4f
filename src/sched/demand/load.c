#include "sched/demand/load.h"

/* For each CPU that is booked; 0 if the job asked for memory. */
static int64_t default_memory(const struct demand *demand, const struct site_partition *partition,
                              const struct site_node *node)
{
    if (demand->memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT)
        return 0;
    if (partition->default_memory_per_cpu_mib)
        return (int64_t)partition->default_memory_per_cpu_mib;
    return (int64_t)GREATER(node->memory_mib / node->cpus, 1);
}

static int64_t threads_per_cpu(const struct demand *demand, const struct site_node *node)
{
    return demand->whole_cores ? node->threads_per_core : 1;
}

struct load load_complete(const struct demand *demand, struct load part)
{
    if (demand->tasks_per_lot)
        part.tasks = part.lots * demand->tasks_per_lot;
    else if (!demand->tasks)
        part.tasks = demand->tasks_per_node;
    if (demand->gpus.lot_size && !demand->gpus.lots)
        part.lots = demand->gpus.basis == GRES_BASIS__FOR_EACH_TASK ? part.tasks : 1;
    return part;
}

struct load load_least(const struct demand *demand)
{
    return load_complete(demand, (struct load){1, demand->gpus.lots > 0});
}

int64_t load_gpus(const struct demand *demand, struct load load)
{
    return LESSER(load.lots * demand->gpus.lot_size, LIMIT_COUNT);
}

int64_t load_cpus(const struct demand *demand, struct load load)
{
    int64_t cpus = GREATER(load.tasks * demand->cpus_per_task, demand->min_cpus_per_node);
    return GREATER(cpus, load_gpus(demand, load) * demand->cpus_per_gpu);
}

bool load_takes_whole_node(const struct demand *demand, const struct site_partition *partition,
                           const struct site_node *node)
{
    return demand->exclusive || partition->whole_nodes || node->whole_node_jobs_only;
}

static struct amount cost_of(const struct demand *demand, const struct site_partition *partition,
                             const struct site_node *node, struct load load, gpu_set free_gpus,
                             bool takes_whole)
{
    struct amount whole = amount_of_node(node);
    int64_t threads = threads_per_cpu(demand, node);
    struct amount cost = {whole.cpus, whole.memory_mib, demand->tmp_mib, whole.gpus};
    if (!takes_whole) {
        cost.cpus = load_cpus(demand, load) * threads;
        cost.gpus = load.lots ? gpus_pick(&demand->gpus, load.lots, node->hardware, free_gpus) : 0;
    }
    if (demand->memory_basis == MEMORY_BASIS__PER_NODE) {
        cost.memory_mib = demand->memory_mib;
    } else if (demand->memory_basis != MEMORY_BASIS__WHOLE_NODE) {
        int64_t wanted = cost.cpus * default_memory(demand, partition, node);
        if (demand->memory_basis == MEMORY_BASIS__PER_CPU)
            wanted = cost.cpus / threads * demand->memory_mib;
        else if (demand->memory_basis == MEMORY_BASIS__PER_GPU)
            wanted = (int64_t)gpu_set_count(cost.gpus) * demand->memory_mib;
        cost.memory_mib = LESSER(wanted, whole.memory_mib);
    }
    return cost;
}

struct amount load_cost(const struct demand *demand, const struct site_partition *partition,
                        const struct site_node *node, struct load load, gpu_set free_gpus)
{
    return cost_of(demand, partition, node, load, free_gpus,
                   load_takes_whole_node(demand, partition, node));
}

struct amount load_own_cost(const struct demand *demand, const struct site_partition *partition,
                            const struct site_node *node, struct load load, gpu_set free_gpus)
{
    return cost_of(demand, partition, node, load, free_gpus, false);
}

/* How many CPUs the job could use, with the memory that goes with them. */
static int64_t usable_cpus(const struct demand *demand, const struct site_partition *partition,
                           const struct site_node *node, struct amount room)
{
    /* A default that the user never asked for must not keep a job off an empty node. */
    int64_t usual_mib = default_memory(demand, partition, node);
    int64_t cpus = room.cpus;
    if (usual_mib && room.memory_mib != (int64_t)node->memory_mib)
        cpus = LESSER(cpus, room.memory_mib / usual_mib);
    if (demand->whole_cores)
        cpus /= node->threads_per_core;
    if (demand->memory_basis == MEMORY_BASIS__PER_CPU)
        cpus = LESSER(cpus, room.memory_mib / demand->memory_mib);
    return cpus;
}

/* How many lots are free, with the CPUs and memory that go with them. */
static int64_t usable_lots(const struct demand *demand, const struct site_node *node,
                           struct amount room, int64_t cpus)
{
    int64_t size = demand->gpus.lot_size;
    int64_t lots = gpus_count_lots(&demand->gpus, node->hardware, room.gpus);
    if (demand->cpus_per_gpu)
        lots = LESSER(lots, cpus / demand->cpus_per_gpu / size);
    if (demand->memory_basis == MEMORY_BASIS__PER_GPU)
        lots = LESSER(lots, room.memory_mib / demand->memory_mib / size);
    return lots;
}

int64_t load_most_tasks(const struct demand *demand, const struct site_node *node)
{
    int64_t most = demand->tasks_per_node;
    if (demand->tasks_per_socket)
        most = LESSER(most, demand->tasks_per_socket * node->sockets);
    if (demand->tasks_per_core)
        most = LESSER(most, demand->tasks_per_core * node->sockets * node->cores_per_socket);
    return most;
}

struct load load_most(const struct demand *demand, const struct site_partition *partition,
                      const struct site_node *node, struct amount room)
{
    static const struct load none = {0};
    struct load least = load_least(demand);
    int64_t cpus = usable_cpus(demand, partition, node, room);
    int64_t lots = least.lots ? usable_lots(demand, node, room, cpus) : 0;
    int64_t most_tasks = load_most_tasks(demand, node);
    if (cpus < load_cpus(demand, least) || lots < least.lots ||
        most_tasks < LESSER(least.tasks, demand->tasks_per_node))
        return none;
    struct amount cost = load_cost(demand, partition, node, least, room.gpus);
    if (cost.cpus > room.cpus || cost.memory_mib > room.memory_mib ||
        (cost.tmp_mib && cost.tmp_mib > room.tmp_mib) || cost.gpus & ~room.gpus)
        return none;

    /* Each of the job's other nodes must be left a task, and a lot of any total. */
    int64_t others = demand->min_nodes - 1;
    int64_t tasks = LESSER(cpus / demand->cpus_per_task, most_tasks);
    if (demand->tasks)
        tasks = LESSER(tasks, demand->tasks - others);
    if (demand->gpus.basis == GRES_BASIS__FOR_EACH_TASK)
        tasks = LESSER(tasks, lots);
    lots = demand->gpus.lots ? LESSER(lots, demand->gpus.lots - others) : 0;
    if (demand->tasks_per_lot)
        lots = LESSER(lots, tasks / demand->tasks_per_lot);
    return lots < 1 && demand->gpus.lots ? none : (struct load){tasks, lots};
}
