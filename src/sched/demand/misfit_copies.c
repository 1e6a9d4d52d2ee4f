/* Why the copies of a job's chunks could never be placed. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "sched/demand/constraint.h"
#include "sched/demand/misfit.h"
#include "sched/place/copies.h"
#include "sched/place/islands.h"
#include "sched/queue/counter.h"

static enum err_code check_part(const struct packing_task *task, size_t position,
                                const struct bitmap *nodes, struct err *err)
{
    const struct demand_part *part = &task->demand->parts[position];
    const struct site_partition *partition = task->choice->partition;
    int64_t capacity = 0;
    BITMAP_FOR_EACH (node, task->choice->nodes)
        capacity += packing_capacity(task, position, node);
    if (capacity >= part->copies)
        return ERR_NONE;
    AUTO_FREE struct bitmap *own = bitmap_copy(nodes);
    if (part->demand->constraint->nodes)
        bitmap_keep(own, part->demand->constraint->nodes);
    int64_t able = 0;
    BITMAP_FOR_EACH (node, own)
        able += packing_capacity(task, position, node) > 0;
    if (able == 0)
        return misfit_explain(part->demand, partition, task->pool, own, err);
    return err_set(err, ERR_CANNOT_FIT,
                   "it is needed %" PRId64 " times%s, and partition %s has room for %" PRId64 "%s",
                   part->copies, part->apart ? " on different nodes" : "", partition->name,
                   capacity,
                   capacity < able ? " on nodes that are not kept for whole-node jobs" : "");
}

static struct extent extent_of_nodes(const struct site *site, struct candidate_list nodes)
{
    struct extent extent = {{[MEASURE_NODES] = (int64_t)nodes.count}};
    for (size_t i = 0; i < nodes.count; i++) {
        const struct site_node *node = &site->nodes[nodes.items[i]->node];
        extent.of[MEASURE_CPUS] += node->cpus;
        extent.of[MEASURE_MEMORY_MIB] += (int64_t)node->memory_mib;
        extent.of[MEASURE_GPUS] += (int64_t)node->hardware->n_gpus;
    }
    return extent;
}

/* Whether one of the sets, at least, has enough of each thing. */
static enum err_code check_sets(const struct packing_task *task, const struct candidate_list *sets,
                                size_t count, const char *rule, struct err *err)
{
    static const struct {
        size_t measure;
        const char *unit;
    } rows[] = {{MEASURE_CPUS, " CPUs"},
                {MEASURE_MEMORY_MIB, "M of memory"},
                {MEASURE_GPUS, " GPUs"},
                {MEASURE_NODES, " nodes"}};
    struct extent needed = extent_of_demand(task->demand);
    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        int64_t most = 0;
        for (size_t i = 0; i < count; i++)
            most = GREATER(most, extent_of_nodes(task->pool->site, sets[i]).of[rows[r].measure]);
        if (needed.of[rows[r].measure] > most)
            return err_set(err, ERR_CANNOT_FIT,
                           "its chunks need %" PRId64 "%s%s, and the nodes of partition %s that "
                           "they could use have %s%" PRId64 "%s",
                           needed.of[rows[r].measure], rows[r].unit, rule,
                           task->choice->partition->name, *rule ? "at most " : "", most,
                           rows[r].measure == MEASURE_MEMORY_MIB ? "M" : "");
    }
    return ERR_NONE;
}

static enum err_code check_totals(const struct packing_task *task, struct candidate_list all,
                                  struct err *err)
{
    const struct site *site = task->pool->site;
    const struct constraint *whole = task->demand->constraint;
    if (task->demand->max_nodes == 1) {
        AUTO_FREE struct candidate_list *lone = xcalloc(all.count, sizeof *lone);
        for (size_t i = 0; i < all.count; i++)
            lone[i] = (struct candidate_list){&all.items[i], 1};
        return check_sets(task, lone, all.count, " on one node", err);
    }
    TRY(check_sets(task, &all, 1, "", err));
    if (whole->set_count) {
        AUTO_SETS struct sets groups = sets_by_bitmaps(all, whole->sets, whole->set_count);
        TRY(check_sets(task, groups.items, groups.count, " in one group", err));
    }
    if (site->switch_count == 0)
        return ERR_NONE;
    AUTO_SETS struct sets fabrics = sets_by_switch(site, all, site->top_switch_level);
    return check_sets(task, fabrics.items, fabrics.count,
                      " under one switch, or switches with a common parent", err);
}

static enum err_code refuse_packing(const struct packing_task *task, struct candidate_list all,
                                    struct err *err)
{
    const struct demand *demand = task->demand;
    const struct site_partition *partition = task->choice->partition;
    int64_t copies = 0;
    for (size_t i = 0; i < demand->part_count; i++)
        copies += demand->parts[i].copies;
    AUTO_BUF struct buf rules = {0};
    if (demand->max_nodes == 1)
        buf_add_text(&rules, ", all on one node");
    else if (task->pool->site->switch_count)
        buf_add_text(&rules, ", under switches with a common parent");
    if (demand->constraint->set_count)
        buf_add_text(&rules, ", in one group");
    if (partition->max_nodes)
        buf_printf(&rules, ", on at most the %u nodes that it allows a job", partition->max_nodes);
    return err_set(
        err, ERR_CANNOT_FIT,
        "each of its chunks fits by itself, but no way was found to put all %" PRId64 " (%" PRId64
        " CPUs) on the %zu nodes (%" PRId64 " CPUs) of partition %s that they could use%s",
        copies, extent_of_demand(demand).of[MEASURE_CPUS], all.count,
        extent_of_nodes(task->pool->site, all).of[MEASURE_CPUS], partition->name, buf_text(&rules));
}

enum err_code copies_explain(struct packing_task *task, const struct bitmap *nodes, struct err *err)
{
    for (size_t i = 0; i < task->demand->part_count; i++)
        if (check_part(task, i, nodes, err))
            return err_prefix(err, "chunk %zu", i + 1);
    AUTO_CANDIDATES struct candidate_list all =
        candidates_of_nodes(task->pool, task->choice->nodes, nodes);
    TRY(check_totals(task, all, err));
    return refuse_packing(task, all, err);
}
