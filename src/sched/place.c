#include "sched/place.h"

#include "base/alloc.h"
#include "sched/load.h"

struct candidate {
    size_t node;
    bool required;
    int64_t merit;
    int64_t free_gpus;
    int64_t free_cpus;
    struct load capacity;
    struct load given;
};

void seating_free(struct seating *seating)
{
    free(seating->seats);
    *seating = (struct seating){0};
}

int64_t place_capacity(const struct demand *demand, const struct site_partition *partition,
                       const struct pool *pool, size_t node)
{
    return load_most(demand, partition, &pool->site->nodes[node], pool->free[node]).tasks;
}

/* How far the node goes towards the job's tasks or its total of GPUs, whichever is less far. */
static int64_t merit_of(const struct demand *demand, struct load capacity)
{
    if (!demand->gpus.lots)
        return capacity.tasks;
    if (!demand->tasks)
        return capacity.lots;
    return LESSER(capacity.tasks * demand->gpus.lots, capacity.lots * demand->tasks);
}

static int compare_merit(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    if (a->merit != b->merit)
        return COMPARE(b->merit, a->merit);
    if (a->free_gpus != b->free_gpus)
        return COMPARE(a->free_gpus, b->free_gpus);
    if (a->free_cpus != b->free_cpus)
        return COMPARE(a->free_cpus, b->free_cpus);
    return COMPARE(a->node, b->node);
}

static int compare_position(const void *left, const void *right)
{
    return COMPARE(((const struct candidate *)left)->node, ((const struct candidate *)right)->node);
}

static bool is_enough(const struct demand *demand, struct load room)
{
    return room.tasks >= demand->tasks && room.lots >= demand->gpus.lots;
}

/* How many of the candidates, best first, the job takes; 0 if they are not enough. */
static size_t count_taken(const struct demand *demand, const struct candidate *candidates,
                          size_t count)
{
    int64_t taken = 0;
    struct load room = {0};
    while ((size_t)taken < count && taken < demand->max_nodes &&
           (taken < demand->wanted_nodes || !is_enough(demand, room))) {
        room.tasks += candidates[taken].capacity.tasks;
        room.lots += candidates[taken++].capacity.lots;
    }
    return taken >= demand->min_nodes && is_enough(demand, room) ? (size_t)taken : 0;
}

static int64_t *part_of(struct load *load, bool lots)
{
    return lots ? &load->lots : &load->tasks;
}

/* Tasks or lots, as evenly as the nodes' room allows, with the odd ones on the first nodes. */
static void spread(int64_t left, bool lots, struct candidate *chosen, size_t count)
{
    while (left > 0) {
        int64_t round = GREATER(left / (int64_t)count, 1);
        for (size_t i = 0; i < count; i++) {
            int64_t *given = part_of(&chosen[i].given, lots);
            int64_t room = *part_of(&chosen[i].capacity, lots) - *given;
            int64_t more = LESSER(LESSER(round, left), room);
            *given += more;
            left -= more;
        }
    }
}

static void fill_seating(const struct demand *demand, const struct demand_choice *choice,
                         const struct pool *pool, struct candidate *chosen, size_t count,
                         struct seating *seating)
{
    qsort(chosen, count, sizeof *chosen, compare_position);
    spread(demand->tasks, false, chosen, count);
    spread(demand->gpus.lots, true, chosen, count);
    seating->partition = choice->partition;
    seating->seats = xrealloc(seating->seats, count, sizeof *seating->seats);
    seating->count = count;
    for (size_t i = 0; i < count; i++) {
        size_t node = chosen[i].node;
        struct load load = load_complete(demand, chosen[i].given);
        seating->seats[i] =
            (struct seat){node, load.tasks,
                          load_cost(demand, choice->partition, &pool->site->nodes[node], load,
                                    pool->free[node].gpus)};
    }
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
        struct amount room = pool->free[node];
        struct load capacity = load_most(demand, choice->partition, &pool->site->nodes[node], room);
        if (capacity.tasks == 0)
            continue;
        candidates[count] = (struct candidate){
            .node = node,
            .required = bitmap_has(demand->required, node),
            .merit = merit_of(demand, capacity),
            .free_gpus = room.gpus ? (int64_t)gpu_set_count(room.gpus) : 0,
            .free_cpus = room.cpus,
            .capacity = capacity,
        };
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
        fill_seating(demand, choice, pool, chosen, taken, seating);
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

bool place_licences(const struct demand *demand, const struct pool *pool, const int64_t *reserved)
{
    for (size_t i = 0; i < demand->licence_count; i++) {
        size_t position = demand->licences[i].position;
        if (pool->licences[position] - (reserved ? reserved[position] : 0) <
            demand->licences[i].count)
            return false;
    }
    return true;
}
