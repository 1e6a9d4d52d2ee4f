/* Heterogeneous jobs: components that are placed one after another, and start together. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/components.h"
#include "sched/place/compound.h"
#include "sched/place/islands.h"
#include "sched/queue/counter.h"

enum err_code components_read(struct demand *demand, const struct pool *empty,
                              const Resources *resources, UNUSED const struct bitmap *allowed,
                              struct err *err)
{
    if (resources->most_islands)
        return err_set(err, ERR_UNSUPPORTED, "a heterogeneous job cannot hold out for --switches");
    demand->parts = xcalloc(resources->n_chunks, sizeof *demand->parts);
    demand->max_nodes = 0;
    for (size_t i = 0; i < resources->n_chunks; i++) {
        Resources own = component_resources(resources, i);
        own.island_wait_s = -1;
        struct demand *made = NULL;
        if (demand_new(empty, &own, demand->time_limit_s, NULL, &made, err))
            return err_prefix(err, "component %zu", i);
        demand->parts[demand->part_count++] = (struct demand_part){made, 1};
        if (made->kind != DEMAND_PLAIN)
            return err_set(err, ERR_INVALID, "a component cannot have copies or slots");
        demand->min_nodes = GREATER(demand->min_nodes, made->min_nodes);
        demand->max_nodes += made->max_nodes;
    }
    demand->wanted_nodes = demand->min_nodes;
    demand->min_cpus_per_node = 1;
    demand->memory_basis = MEMORY_BASIS__PER_CPU; /* of none: the parts have it */
    demand->exclusive = false;
    return ERR_NONE;
}

static bool has_terms(const struct site_partition *partition)
{
    return partition->limits.count > 0 || partition->is_guest || partition->condo;
}

/* A job is counted, and is preempted, by the partition of its first component. */
static bool may_use(size_t part, const struct site_partition *own,
                    const struct site_partition *of_first)
{
    return own == of_first || (part > 0 && !has_terms(own) && !has_terms(of_first));
}

struct gathering {
    const struct demand *demand;
    const struct site_partition *partition; /* of the first component */
    const struct pool *pool;
    struct pool *left;
    size_t *order;
    bool is_modest; /* each takes its fewest nodes, and first those that no later one could */
    struct seating one;
    struct seating all;
};

static bool place_part(struct gathering *gathering, size_t part, const struct bitmap *allowed)
{
    struct demand own = *gathering->demand->parts[part].demand;
    if (gathering->is_modest)
        own.wanted_nodes = own.min_nodes;
    for (size_t i = 0; i < own.choice_count; i++)
        if (may_use(part, own.choices[i].partition, gathering->partition) &&
            place_in_partition(&own, &own.choices[i], gathering->left, allowed, &gathering->one))
            return true;
    return false;
}

static bool place_aside(struct gathering *gathering, size_t turn, const struct bitmap *allowed)
{
    AUTO_FREE struct bitmap *unwanted = bitmap_copy(allowed);
    for (size_t later = turn + 1; later < gathering->demand->part_count; later++) {
        const struct bitmap *reach =
            gathering->demand->parts[gathering->order[later]].demand->reach;
        if (bitmap_count_common(unwanted, reach, reach) < bitmap_count(unwanted))
            bitmap_remove(unwanted, reach);
    }
    return place_part(gathering, gathering->order[turn], unwanted);
}

/* Gives the turn of the first that finds no room, or their number. */
static size_t place_in_order(struct gathering *gathering, const struct bitmap *allowed)
{
    struct seating *all = &gathering->all;
    const struct seating *one = &gathering->one;
    pool_assign(gathering->left, gathering->pool);
    all->piece_count = 0;
    size_t turn = 0;
    for (; turn < gathering->demand->part_count; turn++) {
        size_t part = gathering->order[turn];
        if (!(gathering->is_modest && place_aside(gathering, turn, allowed)) &&
            !place_part(gathering, part, allowed))
            break;
        all->pieces = xrealloc(all->pieces, all->piece_count + one->count, sizeof *all->pieces);
        for (const struct seat *seat = one->seats; seat < one->seats + one->count; seat++) {
            pool_take(gathering->left, seat->node, seat->amount);
            all->pieces[all->piece_count++] =
                (struct piece){part, seat->node, 1, seat->tasks, seat->amount, one->partition};
        }
    }
    return turn;
}

/* The one that finds no room goes first in the next round. */
static bool place_all(struct gathering *gathering, const struct bitmap *allowed)
{
    size_t count = gathering->demand->part_count;
    size_t *order = gathering->order;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (size_t round = 0; round < 2 * count; round++) {
        gathering->is_modest = round > 0;
        size_t turn = place_in_order(gathering, allowed);
        if (turn == 0)
            return false;
        if (turn == count) {
            compound_sum_pieces(&gathering->all);
            if ((int64_t)gathering->all.count <= gathering->demand->max_nodes)
                return true;
            turn--;
        }
        size_t stuck = order[turn];
        memmove(order + 1, order, turn * sizeof *order);
        order[0] = stuck;
    }
    return false;
}

/* Its components talk to one another, so they keep to one fabric as any job's nodes do. */
static bool place_in_one_fabric(struct gathering *gathering, struct candidate_list open)
{
    const struct site *site = gathering->pool->site;
    int64_t cpus = extent_of_demand(gathering->demand).of[MEASURE_CPUS];
    AUTO_SETS struct sets fabrics = {0};
    if (site->switch_count)
        fabrics = sets_by_switch(site, open, site->top_switch_level);
    const struct candidate_list *sets = site->switch_count ? fabrics.items : &open;
    for (size_t i = 0; i < GREATER(fabrics.count, 1); i++) {
        if (candidates_free_cpus(sets[i]) < cpus)
            continue;
        AUTO_FREE struct bitmap *nodes = bitmap_new(site->node_count);
        for (size_t n = 0; n < sets[i].count; n++)
            bitmap_set(nodes, sets[i].items[n]->node, true);
        if (place_all(gathering, nodes))
            return true;
    }
    return false;
}

bool components_place(const struct demand *demand, const struct demand_choice *choice,
                      const struct pool *pool, const struct bitmap *allowed,
                      struct seating *seating)
{
    AUTO_CANDIDATES struct candidate_list open = candidates_of_nodes(pool, choice->nodes, allowed);
    AUTO_FREE size_t *order = xcalloc(demand->part_count, sizeof *order);
    struct gathering gathering = {demand, choice->partition, pool, pool_new(pool->site), order};
    bool fits = place_in_one_fabric(&gathering, open);
    if (fits && seating) {
        struct seating old = *seating;
        *seating = gathering.all;
        seating->partition = choice->partition;
        gathering.all = old;
    }
    seating_free(&gathering.one);
    seating_free(&gathering.all);
    pool_free(gathering.left);
    return fits;
}

static enum err_code add_nodes_of(const struct demand *demand, size_t part,
                                  struct demand_choice *choice, struct err *err)
{
    const struct demand *own = demand->parts[part].demand;
    bool found = false;
    for (size_t i = 0; i < own->choice_count; i++) {
        if (may_use(part, own->choices[i].partition, choice->partition)) {
            bitmap_add(choice->nodes, own->choices[i].nodes);
            found = true;
        }
    }
    if (found)
        return ERR_NONE;
    if (part == 0)
        return err_set(err, ERR_CANNOT_FIT, "component 0 does not fit in partition %s",
                       choice->partition->name);
    const struct site_partition *other = own->choices[0].partition;
    return err_set(err, ERR_UNSUPPORTED,
                   "components in both %s and %s are not supported, since %s has limits, or is for "
                   "guests or for a condo's owners",
                   choice->partition->name, other->name,
                   has_terms(other) ? other->name : choice->partition->name);
}

enum err_code components_fill_choice(const struct demand *demand, const struct pool *empty,
                                     UNUSED const struct bitmap *allowed,
                                     struct demand_choice *choice, struct err *err)
{
    for (size_t i = 0; i < demand->part_count; i++)
        TRY(add_nodes_of(demand, i, choice, err));
    if (components_place(demand, choice, empty, choice->nodes, NULL))
        return ERR_NONE;
    AUTO_CANDIDATES struct candidate_list all =
        candidates_of_nodes(empty, choice->nodes, choice->nodes);
    return err_set(err, ERR_CANNOT_FIT,
                   "each of its %zu components fits by itself, but no way was found to put them "
                   "all (at least %" PRId64 " CPUs) on the %zu nodes (%" PRId64
                   " CPUs) that they could use%s",
                   demand->part_count, extent_of_demand(demand).of[MEASURE_CPUS], all.count,
                   candidates_free_cpus(all),
                   empty->site->switch_count ? ", under switches with a common parent" : "");
}
