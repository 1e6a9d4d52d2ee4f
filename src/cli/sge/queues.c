#include "cli/sge/queues.h"

#include <fnmatch.h>
#include <string.h>

#include "dialect/sge/places.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/gpus.h"
#include "model/job_number.h"

static bool has_place(struct sge_place place, const PartitionInfo *queue, const NodeInfo *node)
{
    bool in_group = strcmp(place.group, "*") == 0;
    for (size_t i = 0; !in_group && i < node->n_features; i++)
        in_group = fnmatch(place.group, node->features[i], 0) == 0;
    return in_group && fnmatch(place.queue, queue->name, 0) == 0 &&
           fnmatch(place.host, node->status->name, 0) == 0;
}

struct sge_instances sge_find_instances(const ClusterInfo *cluster, const struct sge_list *places,
                                        struct arena *arena)
{
    struct sge_place *read = arena_alloc(arena, (places->count + 1) * sizeof *read);
    for (size_t i = 0; i < places->count; i++)
        read[i] = sge_read_place(places->items[i], arena);
    struct sge_instances found = {0};
    for (size_t q = 0; q < cluster->n_partitions; q++) {
        const PartitionInfo *queue = cluster->partitions[q];
        for (size_t n = 0; n < queue->n_nodes; n++) {
            struct sge_instance instance = {queue, cluster->nodes[queue->nodes[n]]};
            bool is_wanted = places->count == 0;
            for (size_t i = 0; !is_wanted && i < places->count; i++)
                is_wanted = has_place(read[i], queue, instance.node);
            if (!is_wanted)
                continue;
            instance.name = arena_printf(arena, "%s@%s", queue->name, instance.node->status->name);
            ARENA_PUSH(arena, found.items, found.count, instance);
        }
    }
    return found;
}

const char *sge_node_states(const NodeInfo *node)
{
    static const char *const texts[] = {"", "d", "u", "du", "C", "dC", "uC", "duC"};
    bool is_disabled = node->status->drained || (node->status->down && node->responding);
    return texts[is_disabled + 2 * !node->responding + 4 * !!node->maintenance];
}

char *sge_memory_text(uint64_t mib, struct arena *arena)
{
    if (mib == 0)
        return "0.0";
    double amount = (double)mib;
    const char *unit = "MGT";
    for (; amount >= 1024 && unit[1]; unit++)
        amount /= 1024;
    return arena_printf(arena, "%.1f%c", amount, *unit);
}

struct sge_list sge_node_resources(const NodeInfo *node, struct arena *arena)
{
    uint64_t free_mib = node->memory_mib - LESSER(node->used_memory_mib, node->memory_mib);
    char *const always[] = {
        arena_strdup(arena, "arch=" SGE_ARCHITECTURE),
        arena_printf(arena, "num_proc=%u", node->cpus),
        arena_printf(arena, "mem_total=%s", sge_memory_text(node->memory_mib, arena)),
        arena_printf(arena, "mem_free=%s", sge_memory_text(free_mib, arena)),
        arena_printf(arena, "h_vmem=%s", sge_memory_text(free_mib, arena)),
        arena_printf(arena, "slots=%u", node->cpus - LESSER(node->used_cpus, node->cpus)),
    };
    struct sge_list list = {0};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        ARENA_PUSH(arena, list.items, list.count, always[i]);
    if (node->n_gpu_types)
        ARENA_PUSH(
            arena, list.items, list.count,
            arena_printf(arena, "gpu=%zu", node->n_gpu_types - gpu_set_count(node->used_gpus)));
    for (size_t i = 0; i < node->n_features; i++)
        ARENA_PUSH(arena, list.items, list.count, arena_printf(arena, "%s=1", node->features[i]));
    return list;
}

void sge_add_node_resources(struct buf *out, struct xml *xml, const char *element,
                            const NodeInfo *node, const struct sge_list *names)
{
    AUTO_ARENA struct arena arena = {0};
    struct sge_list list = sge_node_resources(node, &arena);
    for (size_t i = 0; i < list.count; i++) {
        char *value = list.items[i];
        const char *name = strsep(&value, "=");
        const struct sge_resource *known = sge_find_resource(name);
        if (!sge_list_matches(names, name) && !(known && sge_list_matches(names, known->shortcut)))
            continue;
        if (xml)
            xml_named(xml, element, name, value);
        else
            buf_printf(out, "   hc:%s=%s\n", name, value);
    }
}

static const char *node_of(const struct sge_seat *seat)
{
    return seat->job->placement->shares[seat->position]->node;
}

static int compare_seats(const void *left, const void *right)
{
    const struct sge_seat *a = left;
    const struct sge_seat *b = right;
    int order = strcmp(node_of(a), node_of(b));
    return order ? order : job_compare_numbers(&a->job, &b->job);
}

struct sge_seats sge_list_seats(Job *const *jobs, size_t count, struct arena *arena)
{
    struct sge_seats seats = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; jobs[i]->placement && n < jobs[i]->placement->n_shares; n++)
            if (!jobs[i]->placement->shares[n]->ended)
                ARENA_PUSH(arena, seats.items, seats.count, ((struct sge_seat){jobs[i], n}));
    if (seats.count > 1)
        qsort(seats.items, seats.count, sizeof *seats.items, compare_seats);
    return seats;
}

struct sge_seats sge_seats_on(struct sge_seats all, const char *node)
{
    size_t first = 0;
    for (size_t end = all.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (strcmp(node_of(&all.items[middle]), node) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < all.count && strcmp(node_of(&all.items[first + count]), node) == 0)
        count++;
    return (struct sge_seats){count ? all.items + first : NULL, count};
}
