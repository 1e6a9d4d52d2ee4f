/* Why nodes that have room for a job still cannot be put together for it. */
#include <inttypes.h>

#include "base/alloc.h"
#include "sched/demand/constraint.h"
#include "sched/demand/misfit.h"
#include "sched/place/place.h"

struct size {
    int64_t nodes;
    int64_t cpus;
    int64_t gpus;
};

static void add_node(struct size *size, const struct site_node *node)
{
    *size = (struct size){size->nodes + 1, size->cpus + node->cpus,
                          size->gpus + (int64_t)node->hardware->n_gpus};
}

static struct size larger(struct size a, struct size b)
{
    return (struct size){GREATER(a.nodes, b.nodes), GREATER(a.cpus, b.cpus),
                         GREATER(a.gpus, b.gpus)};
}

static struct size size_of(const struct site *site, const struct bitmap *nodes,
                           const struct bitmap *within)
{
    struct size size = {0};
    BITMAP_FOR_EACH (node, nodes)
        if (bitmap_has(within, node))
            add_node(&size, &site->nodes[node]);
    return size;
}

static struct size largest_fabric(const struct site *site, const struct bitmap *nodes)
{
    AUTO_FREE struct size *sizes = xcalloc(site->switch_count, sizeof *sizes);
    struct size largest = {0};
    BITMAP_FOR_EACH (node, nodes) {
        struct size alone = {0};
        size_t top = site_switch_at(site, site->nodes[node].island, site->top_switch_level);
        struct size *size = top == SITE_NOT_FOUND ? &alone : &sizes[top];
        add_node(size, &site->nodes[node]);
        largest = larger(largest, *size);
    }
    return largest;
}

static struct size largest_set(const struct site *site, const struct demand_way *way)
{
    struct size largest = {0};
    for (size_t i = 0; i < way->constraint->set_count; i++)
        largest = larger(largest, size_of(site, way->nodes, way->constraint->sets[i]));
    return largest;
}

static struct size longest_run(const struct site *site, const struct bitmap *nodes)
{
    struct size run = {0};
    struct size largest = {0};
    BITMAP_FOR_EACH (node, nodes) {
        if (node > 0 && !bitmap_has(nodes, node - 1))
            run = (struct size){0};
        add_node(&run, &site->nodes[node]);
        largest = larger(largest, run);
    }
    return largest;
}

static enum err_code refuse(const struct demand *demand, const struct demand_way *way,
                            const char *rule, const struct site_partition *partition,
                            struct size most, struct err *err)
{
    if (demand->required_count)
        return err_set(err, ERR_CANNOT_FIT, "its nodes, with those that it names, must be %s",
                       rule);
    const struct {
        const char *unit;
        int64_t needed;
        int64_t most;
    } rows[] = {
        {"nodes", way->min_nodes, most.nodes},
        {"CPUs", demand->tasks * demand->cpus_per_task, most.cpus},
        {"GPUs", demand->gpus.lots * demand->gpus.lot_size, most.gpus},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].needed > rows[i].most)
            return err_set(err, ERR_CANNOT_FIT,
                           "it needs %" PRId64 " %s %s, and partition %s has at most %" PRId64
                           " such",
                           rows[i].needed, rows[i].unit, rule, partition->name, rows[i].most);
    return err_set(err, ERR_CANNOT_FIT,
                   "its nodes must be %s, and no such nodes in partition %s (at most %" PRId64
                   ", with %" PRId64 " CPUs) meet all that it asks",
                   rule, partition->name, most.nodes, most.cpus);
}

static enum err_code refuse_counts(const struct site *site, const struct site_partition *partition,
                                   const struct demand_way *way, struct err *err)
{
    const struct constraint *constraint = way->constraint;
    for (size_t q = 0; q < constraint->quota_count; q++) {
        int64_t able = size_of(site, way->nodes, constraint->quotas[q].nodes).nodes;
        if (able < constraint->quotas[q].count)
            return err_set(err, ERR_CANNOT_FIT,
                           "its constraint counts %" PRId64
                           " nodes of one kind, and partition %s has %" PRId64 " that would do",
                           constraint->quotas[q].count, partition->name, able);
    }
    return err_set(err, ERR_CANNOT_FIT,
                   "no nodes of partition %s%s hold it and include the %" PRId64
                   " that its constraint counts; a node is counted only once",
                   partition->name, way->within_fabric ? " under one switch" : "",
                   constraint->quota_nodes);
}

enum err_code misfit_explain_way(const struct demand *demand,
                                 const struct site_partition *partition,
                                 const struct demand_way *way, const struct pool *empty,
                                 struct err *err)
{
    const struct site *site = empty->site;
    struct constraint part = {0};
    struct demand_way trial = *way;
    trial.constraint = &part;
    trial.contiguous = false;
    if (!place_by_way(demand, partition, &trial, empty, way->nodes, NULL))
        return refuse(demand, way, "under one switch, or switches with a common parent", partition,
                      largest_fabric(site, way->nodes), err);
    part.sets = way->constraint->sets;
    part.set_count = way->constraint->set_count;
    if (!place_by_way(demand, partition, &trial, empty, way->nodes, NULL))
        return refuse(demand, way,
                      way->constraint->is_group ? "in one group"
                                                : "from one alternative of its constraint",
                      partition, largest_set(site, way), err);
    if (way->contiguous)
        return refuse(demand, way, "in an unbroken run", partition, longest_run(site, way->nodes),
                      err);
    return refuse_counts(site, partition, way, err);
}
