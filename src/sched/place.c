#include "sched/place.h"

#include "base/alloc.h"

struct candidate {
    size_t node;
    bool required;
    int64_t capacity;
    int64_t free_cpus;
    int64_t tasks;
};

void seating_free(struct seating *seating)
{
    free(seating->seats);
    *seating = (struct seating){0};
}

/* 0 if the job's memory does not follow its CPUs. */
static int64_t memory_per_cpu(const struct demand *demand, const struct site_partition *partition,
                              const struct site_node *node)
{
    if (demand->memory_basis == MEMORY_BASIS__PER_CPU)
        return demand->memory_mib;
    if (demand->memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT)
        return 0;
    if (partition->default_memory_per_cpu_mib)
        return (int64_t)partition->default_memory_per_cpu_mib;
    return (int64_t)GREATER(node->memory_mib / node->cpus, 1);
}

static struct amount cost(const struct demand *demand, const struct site_partition *partition,
                          const struct site_node *node, int64_t tasks)
{
    int64_t cpus = GREATER(tasks * demand->cpus_per_task, demand->min_cpus_per_node);
    if (demand->exclusive)
        cpus = node->cpus;
    int64_t whole = (int64_t)node->memory_mib;
    if (demand->memory_basis == MEMORY_BASIS__PER_NODE)
        return (struct amount){cpus, demand->memory_mib};
    if (demand->memory_basis == MEMORY_BASIS__WHOLE_NODE)
        return (struct amount){cpus, whole};
    return (struct amount){cpus, LESSER(cpus * memory_per_cpu(demand, partition, node), whole)};
}

int64_t place_capacity(const struct demand *demand, const struct site_partition *partition,
                       const struct pool *pool, size_t node)
{
    const struct site_node *declared = &pool->site->nodes[node];
    struct amount room = pool->free[node];
    int64_t cpus = room.cpus;

    /* A default that the user never asked for must not keep a job off an empty node. */
    bool capped = demand->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT &&
                  room.memory_mib == (int64_t)declared->memory_mib;
    int64_t per_cpu = memory_per_cpu(demand, partition, declared);
    if (per_cpu && !capped)
        cpus = LESSER(cpus, room.memory_mib / per_cpu);

    int64_t least_tasks = demand->tasks ? 1 : demand->tasks_per_node;
    if (cpus < GREATER(least_tasks * demand->cpus_per_task, demand->min_cpus_per_node))
        return 0;
    struct amount least = cost(demand, partition, declared, least_tasks);
    if (least.cpus > room.cpus || least.memory_mib > room.memory_mib)
        return 0;
    int64_t tasks = LESSER(cpus / demand->cpus_per_task, demand->tasks_per_node);
    return demand->tasks ? LESSER(tasks, demand->tasks - (demand->min_nodes - 1)) : tasks;
}

static int compare_merit(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    if (a->capacity != b->capacity)
        return COMPARE(b->capacity, a->capacity);
    if (a->free_cpus != b->free_cpus)
        return COMPARE(a->free_cpus, b->free_cpus);
    return COMPARE(a->node, b->node);
}

static int compare_position(const void *left, const void *right)
{
    return COMPARE(((const struct candidate *)left)->node, ((const struct candidate *)right)->node);
}

/* How many of the candidates, best first, the job takes; 0 if they are not enough. */
static size_t count_taken(const struct demand *demand, const struct candidate *candidates,
                          size_t count)
{
    int64_t taken = 0;
    int64_t room = 0;
    while ((size_t)taken < count && taken < demand->max_nodes &&
           (taken < demand->wanted_nodes || room < demand->tasks))
        room += candidates[taken++].capacity;
    return taken >= demand->min_nodes && room >= demand->tasks ? (size_t)taken : 0;
}

/* As evenly as the nodes' room allows, with the odd ones on the first nodes. */
static void spread_tasks(const struct demand *demand, struct candidate *chosen, size_t count)
{
    int64_t left = demand->tasks ? demand->tasks : demand->tasks_per_node * (int64_t)count;
    while (left > 0) {
        int64_t round = GREATER(left / (int64_t)count, 1);
        for (size_t i = 0; i < count; i++) {
            int64_t more = LESSER(LESSER(round, left), chosen[i].capacity - chosen[i].tasks);
            chosen[i].tasks += more;
            left -= more;
        }
    }
}

static void fill_seating(const struct demand *demand, const struct demand_choice *choice,
                         const struct site *site, struct candidate *chosen, size_t count,
                         struct seating *seating)
{
    qsort(chosen, count, sizeof *chosen, compare_position);
    spread_tasks(demand, chosen, count);
    seating->partition = choice->partition;
    seating->seats = xrealloc(seating->seats, count, sizeof *seating->seats);
    seating->count = count;
    for (size_t i = 0; i < count; i++)
        seating->seats[i] = (struct seat){
            chosen[i].node, chosen[i].tasks,
            cost(demand, choice->partition, &site->nodes[chosen[i].node], chosen[i].tasks)};
}

bool place_in_partition(const struct demand *demand, const struct demand_choice *choice,
                        const struct pool *pool, const struct bitmap *allowed,
                        struct seating *seating)
{
    AUTO_FREE struct bitmap *nodes = bitmap_copy(choice->nodes);
    bitmap_keep(nodes, allowed);
    bitmap_keep(nodes, pool->roomy);
    AUTO_FREE struct candidate *candidates =
        xrealloc(NULL, bitmap_count(nodes), sizeof *candidates);
    size_t count = 0;
    size_t required = 0;
    size_t best = 0;
    BITMAP_FOR_EACH (node, nodes) {
        int64_t capacity = place_capacity(demand, choice->partition, pool, node);
        if (capacity == 0)
            continue;
        candidates[count] = (struct candidate){node, bitmap_has(demand->required, node), capacity,
                                               pool->free[node].cpus};
        required += candidates[count].required;
        if (compare_merit(&candidates[count], &candidates[best]) < 0)
            best = count;
        count++;
    }
    if (count == 0 || required < bitmap_count(demand->required))
        return false;

    /* Most jobs want one node, and need no sorting. */
    struct candidate *chosen = &candidates[best];
    size_t taken = demand->wanted_nodes == 1 ? count_taken(demand, chosen, 1) : 0;
    if (taken == 0) {
        chosen = candidates;
        qsort(candidates, count, sizeof *candidates, compare_merit);
        taken = count_taken(demand, candidates, count);
    }
    if (taken > 0 && seating)
        fill_seating(demand, choice, pool->site, chosen, taken, seating);
    return taken > 0;
}

bool place(const struct demand *demand, const struct pool *pool, const struct bitmap *allowed,
           struct seating *seating)
{
    for (size_t i = 0; i < demand->choice_count; i++)
        if (place_in_partition(demand, &demand->choices[i], pool, allowed, seating))
            return true;
    return false;
}
