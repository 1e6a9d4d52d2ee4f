#include "sched/place/candidate.h"

#include <string.h>

#include "base/alloc.h"

/* Towards the job's tasks or its total of GPUs, whichever is less far. */
static int64_t merit_of(const struct demand *demand, struct load capacity)
{
    if (!demand->gpus.lots)
        return capacity.tasks;
    if (!demand->tasks)
        return capacity.lots;
    return LESSER(capacity.tasks * demand->gpus.lots, capacity.lots * demand->tasks);
}

static struct candidate judge_room(const struct attempt *attempt, const struct site_node *node,
                                   struct amount room)
{
    const struct demand *demand = attempt->demand;
    struct load capacity = load_most(demand, attempt->partition, node, room);
    struct candidate made = {
        .capacity = capacity,
        .merit = merit_of(demand, capacity),
        .free_cpus = room.cpus,
        .free_memory_mib = room.memory_mib,
        .free_gpus = room.gpus ? (int)gpu_set_count(room.gpus) : 0,
        .grade = node->grade,
        .spared = node->grade >= SITE_GPU_GRADE && !demand->gpus.lot_size,
    };
    if (made.spared && made.free_gpus && capacity.tasks) {
        struct amount cost =
            load_cost(demand, attempt->partition, node, load_complete(demand, capacity), 0);
        made.strands = cost.cpus >= room.cpus || cost.memory_mib >= room.memory_mib;
    }
    return made;
}

const struct candidate *candidate_judge(struct attempt *attempt, size_t node)
{
    const struct site_node *declared = &attempt->pool->site->nodes[node];
    const struct amount *room = &attempt->pool->free[node];
    if (!attempt->last_node || attempt->last_node->alike_until != declared->alike_until ||
        memcmp(room, &attempt->last_room, sizeof *room) != 0) {
        attempt->last = judge_room(attempt, declared, *room);
        attempt->last_node = declared;
        attempt->last_room = *room;
    }
    if (attempt->last.capacity.tasks == 0)
        return NULL;
    attempt->last.node = node;
    attempt->last.island = declared->island;
    attempt->last.required =
        attempt->demand->required_count && bitmap_has(attempt->demand->required, node);
    return &attempt->last;
}

int candidate_compare(const struct candidate *a, const struct candidate *b)
{
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    if (a->grade != b->grade)
        return COMPARE(a->grade, b->grade);
    if (a->merit != b->merit)
        return COMPARE(b->merit, a->merit);
    if (a->strands != b->strands)
        return COMPARE(a->strands, b->strands);
    if (a->free_gpus != b->free_gpus)
        return COMPARE(a->free_gpus, b->free_gpus);
    if (a->free_cpus != b->free_cpus)
        return COMPARE(a->free_cpus, b->free_cpus);
    if (a->free_memory_mib != b->free_memory_mib)
        return COMPARE(a->free_memory_mib, b->free_memory_mib);
    return COMPARE(a->node, b->node);
}

static const struct candidate *item(const void *slot)
{
    return *(const struct candidate *const *)slot;
}

static int compare_order(const void *left, const void *right)
{
    return candidate_compare(item(left), item(right));
}

static int compare_merit(const void *left, const void *right)
{
    const struct candidate *a = item(left);
    const struct candidate *b = item(right);
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    if (a->merit != b->merit)
        return COMPARE(b->merit, a->merit);
    if (a->capacity.tasks != b->capacity.tasks)
        return COMPARE(b->capacity.tasks, a->capacity.tasks);
    return candidate_compare(a, b);
}

static int compare_position(const void *left, const void *right)
{
    return COMPARE(item(left)->node, item(right)->node);
}

/* Idle nodes that are alike come in order already. */
static void sort(struct candidate_list list, int (*compare)(const void *, const void *))
{
    size_t sorted = 1;
    while (sorted < list.count && compare(&list.items[sorted - 1], &list.items[sorted]) < 0)
        sorted++;
    if (sorted < list.count)
        qsort(list.items, list.count, sizeof(struct candidate *), compare);
}

void candidates_sort(struct candidate_list list)
{
    sort(list, compare_order);
}

void candidates_sort_by_merit(struct candidate_list list)
{
    sort(list, compare_merit);
}

void candidates_sort_by_position(struct candidate_list list)
{
    sort(list, compare_position);
}

struct candidate_list candidates_new(size_t most)
{
    return (struct candidate_list){xrealloc(NULL, most, sizeof(struct candidate *)), 0};
}

struct candidate_list candidates_of_nodes(const struct pool *pool, const struct bitmap *nodes,
                                          const struct bitmap *allowed)
{
    size_t count = bitmap_count_common(nodes, allowed, pool->roomy);
    struct candidate_list list = {
        xrealloc(NULL, count, sizeof(struct candidate *) + sizeof(struct candidate))};
    struct candidate *next = (struct candidate *)(list.items + count);
    BITMAP_FOR_EACH (n, nodes) {
        if (!bitmap_has(allowed, n) || !bitmap_has(pool->roomy, n))
            continue;
        const struct site_node *node = &pool->site->nodes[n];
        *next = (struct candidate){n, node->island, .free_cpus = pool->free[n].cpus,
                                   .grade = node->grade};
        list.items[list.count++] = next++;
    }
    return list;
}

int64_t candidates_free_cpus(struct candidate_list nodes)
{
    int64_t cpus = 0;
    for (size_t i = 0; i < nodes.count; i++)
        cpus += nodes.items[i]->free_cpus;
    return cpus;
}

void candidates_free(struct candidate_list *list)
{
    free(list->items);
}

void candidates_assign(struct candidate_list *list, struct candidate_list other)
{
    memcpy(list->items, other.items, other.count * sizeof(struct candidate *));
    list->count = other.count;
}
