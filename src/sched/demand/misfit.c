#include "sched/demand/misfit.h"

#include <inttypes.h>

#include "base/size.h"
#include "sched/demand/load.h"
#include "sched/place/place.h"

struct survey {
    int64_t nodes;
    int64_t cpus;
    struct amount largest;
    int64_t able_nodes; /* those that could hold a part of the job */
    int64_t most_tasks; /* on any one of them */
    int64_t tasks;      /* on all of them */
};

static struct survey take_survey(const struct demand *demand,
                                 const struct site_partition *partition, const struct pool *empty,
                                 const struct bitmap *nodes)
{
    struct survey survey = {0};
    BITMAP_FOR_EACH (node, nodes) {
        struct amount size = empty->free[node];
        int64_t capacity = place_capacity(demand, partition, empty, node);
        survey.largest.tmp_mib = GREATER(survey.largest.tmp_mib, size.tmp_mib);
        survey.nodes++;
        survey.cpus += size.cpus;
        survey.largest.cpus = GREATER(survey.largest.cpus, size.cpus);
        survey.largest.memory_mib = GREATER(survey.largest.memory_mib, size.memory_mib);
        survey.able_nodes += capacity > 0;
        survey.most_tasks = GREATER(survey.most_tasks, capacity);
        survey.tasks += capacity;
    }
    return survey;
}

/* What the job's fullest node must have at the least. */
static struct load fullest_load(const struct demand *demand)
{
    int64_t nodes = demand->max_nodes;
    struct load load = {(demand->tasks + nodes - 1) / nodes,
                        (demand->gpus.lots + nodes - 1) / nodes};
    return load_complete(demand, load);
}

static struct amount fullest_node(const struct demand *demand)
{
    struct load load = fullest_load(demand);
    struct amount need = {load_cpus(demand, load), 0, demand->tmp_mib};
    if (demand->memory_basis == MEMORY_BASIS__PER_NODE)
        need.memory_mib = demand->memory_mib;
    else if (demand->memory_basis == MEMORY_BASIS__PER_CPU && need.cpus <= INT32_MAX)
        need.memory_mib = demand->memory_mib * need.cpus;
    else if (demand->memory_basis == MEMORY_BASIS__PER_GPU)
        need.memory_mib = demand->memory_mib * load_gpus(demand, load);
    return need;
}

static enum err_code check_gpu_kind(const struct demand *demand, struct gpu_kind kind,
                                    const struct site *site, const struct bitmap *nodes,
                                    const char *where, struct err *err)
{
    int64_t most = 0;
    int64_t all = 0;
    BITMAP_FOR_EACH (node, nodes) {
        int64_t count = (int64_t)gpu_set_count(gpus_of_type(site->nodes[node].hardware, kind.type));
        most = GREATER(most, count);
        all += count;
    }
    int64_t on_one = fullest_load(demand).lots * kind.count;
    int64_t lots =
        demand->gpus.basis == GRES_BASIS__FOR_EACH_TASK ? demand->tasks : demand->gpus.lots;
    int64_t in_all = GREATER(lots, demand->min_nodes) * kind.count;
    if (on_one <= most && in_all <= all)
        return ERR_NONE;
    bool by_node = on_one > most && all > 0;
    int64_t needed = by_node ? on_one : in_all;
    return err_set(err, ERR_CANNOT_FIT, "it needs %" PRId64 " %s%sGPU%s%s, and %s has %s%" PRId64,
                   needed, kind.type, *kind.type ? " " : "", needed == 1 ? "" : "s",
                   by_node ? " on one node" : "", where, by_node ? "at most " : "",
                   by_node ? most : all);
}

static enum err_code check_gpus(const struct demand *demand, const struct site *site,
                                const struct bitmap *nodes, const char *where, struct err *err)
{
    if (!demand->gpus.lot_size)
        return ERR_NONE;
    for (size_t i = 0; i < demand->gpus.kind_count; i++)
        if (*demand->gpus.kinds[i].type)
            TRY(check_gpu_kind(demand, demand->gpus.kinds[i], site, nodes, where, err));
    return check_gpu_kind(demand, (struct gpu_kind){"", demand->gpus.lot_size}, site, nodes, where,
                          err);
}

static enum err_code check_node_size(const struct demand *demand, struct amount size,
                                     const char *which, struct err *err)
{
    struct amount need = fullest_node(demand);
    if (need.cpus > size.cpus)
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs %" PRId64 " CPUs on one node, and %s has %" PRId64, need.cpus,
                       which, size.cpus);
    if (need.tmp_mib > size.tmp_mib)
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs %" PRId64 "M of temporary space on one node, and %s has %" PRId64
                       "M",
                       need.tmp_mib, which, size.tmp_mib);
    if (need.memory_mib <= size.memory_mib)
        return ERR_NONE;
    AUTO_BUF struct buf asked = {0};
    size_format(&asked, (uint64_t)need.memory_mib);
    if (need.memory_mib % 1024 == 0)
        buf_printf(&asked, " (%" PRId64 "M)", need.memory_mib);
    return err_set(err, ERR_CANNOT_FIT,
                   "it needs %s of memory on one node, and %s has %" PRId64 "M", asked.data, which,
                   size.memory_mib);
}

static enum err_code check_required(const struct demand *demand,
                                    const struct site_partition *partition,
                                    const struct pool *empty, const struct bitmap *nodes,
                                    struct err *err)
{
    BITMAP_FOR_EACH (node, demand->required) {
        const char *name = empty->site->nodes[node].name;
        if (!bitmap_has(partition->nodes, node))
            return err_set(err, ERR_CANNOT_FIT, "node %s is not in partition %s", name,
                           partition->name);
        if (!bitmap_has(nodes, node))
            return err_set(err, ERR_CANNOT_FIT,
                           "node %s is required, but is excluded or fails the constraint", name);
        if (demand->gpus.lot_size &&
            !gpus_count_lots(&demand->gpus, empty->site->nodes[node].hardware, ~(gpu_set)0))
            return err_set(err, ERR_CANNOT_FIT, "node %s is required, but lacks the GPUs", name);
        if (demand->max_nodes == 1 || place_capacity(demand, partition, empty, node) == 0)
            TRY(check_node_size(demand, empty->free[node], name, err));
    }
    return ERR_NONE;
}

enum err_code misfit_explain(const struct demand *demand, const struct site_partition *partition,
                             const struct pool *empty, const struct bitmap *nodes, struct err *err)
{
    TRY(check_required(demand, partition, empty, nodes, err));
    struct survey survey = take_survey(demand, partition, empty, nodes);
    bool narrowed = bitmap_count(nodes) < bitmap_count(partition->nodes);
    AUTO_BUF struct buf where = {0};
    buf_printf(&where, "%spartition %s", narrowed ? "what it may use of " : "", partition->name);

    if (survey.nodes < demand->min_nodes)
        return err_set(err, ERR_CANNOT_FIT, "it needs %" PRId64 " node%s, and %s has %" PRId64,
                       demand->min_nodes, demand->min_nodes == 1 ? "" : "s", where.data,
                       survey.nodes);
    TRY(check_gpus(demand, empty->site, nodes, where.data, err));
    AUTO_BUF struct buf largest = {0};
    buf_printf(&largest, "the largest in %s", where.data);
    TRY(check_node_size(demand, survey.largest, largest.data, err));
    if (demand->tasks * demand->cpus_per_task > survey.cpus)
        return err_set(err, ERR_CANNOT_FIT, "it needs %" PRId64 " CPUs, and %s has %" PRId64,
                       demand->tasks * demand->cpus_per_task, where.data, survey.cpus);
    if (survey.able_nodes < demand->min_nodes)
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs %" PRId64 " nodes, and %" PRId64 " in %s have %s%s%s",
                       demand->min_nodes, survey.able_nodes, where.data,
                       demand->whole_cores ? "both the whole cores and the memory"
                                           : "both the CPUs and the memory",
                       demand->gpus.lot_size ? ", with the GPUs" : "",
                       demand->tmp_mib ? ", with the temporary space" : "");
    if (demand->gpus.lots)
        return err_set(err, ERR_CANNOT_FIT,
                       "no %" PRId64 " or fewer nodes in %s have its %" PRId64
                       " GPUs together with the CPUs and memory that it needs",
                       LESSER(demand->max_nodes, survey.nodes), where.data,
                       demand->gpus.lots * demand->gpus.lot_size);
    return err_set(err, ERR_CANNOT_FIT,
                   "it needs room for %" PRId64 " tasks on at most %" PRId64
                   " nodes; with its CPUs, %smemory and tasks per node, %s holds %" PRId64
                   " in all and at most %" PRId64 " on one node",
                   demand->tasks, LESSER(demand->max_nodes, survey.nodes),
                   demand->gpus.lot_size ? "GPUs, " : "", where.data, survey.tasks,
                   survey.most_tasks);
}
