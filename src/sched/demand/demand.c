#include "sched/demand/demand.h"

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "model/chunks.h"
#include "model/job.h"
#include "model/limits.h"
#include "sched/demand/choices.h"
#include "sched/demand/constraint.h"
#include "sched/demand/gpus_and_licences.h"
#include "sched/demand/hosts.h"
#include "sched/demand/reach.h"
#include "sched/place/compound.h"

enum err_code demand_find_partition(const struct site *site, const char *name,
                                    const struct site_partition **partition, struct err *err)
{
    size_t position = site_find_partition(site, name);
    if (position != SITE_NOT_FOUND) {
        *partition = &site->partitions[position];
        return ERR_NONE;
    }
    struct spelling spelling = {.typed = name};
    for (size_t p = 0; p < site->partition_count; p++)
        spelling_offer(&spelling, site->partitions[p].name);
    return err_set(err, ERR_NO_SUCH_PARTITION, "there is no partition '%.100s'; %s '%s'", name,
                   site->partition_count > 1 ? "the nearest name is" : "the only one is",
                   spelling.nearest);
}

enum err_code demand_find_nodes(const struct site *site, const char *host_list,
                                struct bitmap *nodes, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    if (hostlist_expand(host_list, &names, err))
        return err->code = ERR_NO_SUCH_NODE;
    for (size_t i = 0; i < names.count; i++) {
        size_t node = site_find_node(site, names.items[i]);
        if (node == SITE_NOT_FOUND)
            return err_set(err, ERR_NO_SUCH_NODE, "there is no node '%s'", names.items[i]);
        bitmap_set(nodes, node, true);
    }
    return ERR_NONE;
}

static enum err_code check_chunk(const Chunk *chunk, struct err *err)
{
    uint32_t counts[] = {chunk->min_nodes,        chunk->max_nodes,     chunk->tasks,
                         chunk->tasks_per_node,   chunk->cpus_per_task, chunk->min_cpus_per_node,
                         chunk->cpus_per_gpu,     chunk->tasks_per_gpu, chunk->copies,
                         chunk->tasks_per_socket, chunk->tasks_per_core};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > LIMIT_COUNT)
            return err_set(err, ERR_CANNOT_FIT, "%u nodes, tasks or CPUs is past the limit of %d",
                           counts[i], LIMIT_COUNT);
    if ((unsigned)chunk->memory_basis > MEMORY_BASIS__PER_GPU || chunk->memory_mib > INT32_MAX)
        return err_set(err, ERR_INVALID, "the memory request is out of range");
    if (chunk->max_nodes && chunk->max_nodes < chunk->min_nodes)
        return err_set(err, ERR_INVALID, "it asks for at least %u nodes and at most %u",
                       chunk->min_nodes, chunk->max_nodes);
    if (chunk->tasks && chunk->tasks < chunk->min_nodes)
        return err_set(err, ERR_CANNOT_FIT, "%u tasks cannot use %u nodes", chunk->tasks,
                       chunk->min_nodes);
    if (chunk->tmp_mib > INT32_MAX)
        return err_set(err, ERR_INVALID, "the request for temporary space is out of range");
    return ERR_NONE;
}

static void read_numbers(struct demand *demand, const Chunk *chunk)
{
    int64_t unbounded = LIMIT_COUNT;
    demand->tasks = chunk->tasks;
    demand->tasks_per_node = chunk->tasks_per_node;
    if (!demand->tasks_per_node)
        demand->tasks_per_node = chunk->tasks ? unbounded : 1;
    demand->min_nodes = GREATER(chunk->min_nodes, 1);
    demand->max_nodes = LESSER(chunk->max_nodes ? chunk->max_nodes : unbounded,
                               chunk->tasks ? chunk->tasks : unbounded);
    demand->wanted_nodes = chunk->max_nodes ? demand->max_nodes : demand->min_nodes;
    demand->cpus_per_task = GREATER(chunk->cpus_per_task, 1);
    demand->tasks_per_socket = chunk->tasks_per_socket;
    demand->tasks_per_core = chunk->tasks_per_core;
    demand->min_cpus_per_node = chunk->min_cpus_per_node;
    demand->memory_mib = (int64_t)chunk->memory_mib;
    demand->tmp_mib = (int64_t)chunk->tmp_mib;
    demand->whole_cores = chunk->one_thread_per_core;
    demand->memory_basis = chunk->memory_basis;
    if (chunk->memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT && !chunk->memory_mib)
        demand->memory_basis = MEMORY_BASIS__WHOLE_NODE;
}

/* A list that is longer than the job is wide names the nodes to choose from. */
static enum err_code read_node_lists(struct demand *demand, const struct site *site,
                                     const Resources *resources, struct bitmap *allowed,
                                     struct err *err)
{
    if (!*resources->excluded_nodes && !*resources->required_nodes)
        return ERR_NONE;
    AUTO_FREE struct bitmap *excluded = bitmap_new(site->node_count);
    TRY(demand_find_nodes(site, resources->excluded_nodes, excluded, err));
    TRY(demand_find_nodes(site, resources->required_nodes, demand->required, err));
    bitmap_remove(allowed, excluded);
    int64_t listed = (int64_t)bitmap_count(demand->required);
    if (listed > demand->max_nodes) {
        bitmap_keep(allowed, demand->required);
        bitmap_clear(demand->required);
        return ERR_NONE;
    }
    demand->required_count = (size_t)listed;
    demand->min_nodes = GREATER(demand->min_nodes, listed);
    demand->wanted_nodes = GREATER(demand->wanted_nodes, listed);
    return ERR_NONE;
}

static void read_width(struct demand *demand, const Resources *resources)
{
    if (resources->fewest_nodes)
        demand->wanted_nodes = demand->min_nodes;
    else if (resources->spread && (demand->tasks || demand->gpus.lots))
        demand->wanted_nodes = demand->max_nodes;
}

/* Comes last, since the relaxed demand is a copy. */
static void hold_out(struct demand *demand, const struct site *site, const Resources *resources)
{
    int64_t wait_s = resources->island_wait_s ? resources->island_wait_s : site->island_wait_s;
    wait_s = LESSER(wait_s, site->island_wait_s);
    bool has_total = demand->tasks || demand->gpus.lots;
    bool one_node = !demand->preference && demand->constraint->quota_nodes <= 1 &&
                    (has_total ? demand->max_nodes : demand->wanted_nodes) == 1;
    if (site->top_switch_level == 0 || wait_s <= 0 || one_node ||
        demand->kind == DEMAND_OF_COMPONENTS || (resources->spread && !resources->most_islands))
        return;
    struct demand *relaxed = xmalloc(sizeof *relaxed);
    *relaxed = *demand;
    demand->relaxed = relaxed;
    demand->patience_ms = wait_s * 1000;
}

static enum err_code read_chunk(struct demand *demand, const struct site *site, const Chunk *chunk,
                                struct err *err)
{
    TRY(check_chunk(chunk, err));
    read_numbers(demand, chunk);
    TRY(demand_read_gpus(demand, site, chunk, err));
    TRY(constraint_new(site, chunk->constraint, &demand->constraint, err));
    if (*chunk->prefer || chunk->n_preferred_hosts)
        TRY(constraint_new(site, *chunk->prefer ? chunk->prefer : chunk->constraint,
                           &demand->preference, err));
    TRY(hosts_narrow(demand, site, chunk, err));
    return hosts_match_sockets(demand, site, chunk, err);
}

static enum err_code resolve(struct demand *demand, const struct pool *empty,
                             const Resources *resources, const struct bitmap *within,
                             struct err *err)
{
    if (resources->n_chunks == 0 || resources->n_partitions == 0)
        return err_set(err, ERR_INVALID, "a job needs a partition and a chunk");
    if (resources->n_partitions > LIMIT_PARTITIONS_LISTED)
        return err_set(err, ERR_TOO_BIG, "a job may list at most %d partitions",
                       LIMIT_PARTITIONS_LISTED);
    Chunk chunk;
    TRY(compound_classify(resources, &demand->kind, &chunk, err));
    TRY(read_chunk(demand, empty->site, &chunk, err));
    TRY(hosts_group(demand, empty->site, resources->group_by, err));
    TRY(demand_read_licences(demand, empty->site, resources, err));
    AUTO_FREE struct bitmap *allowed = bitmap_copy(empty->roomy);
    if (within)
        bitmap_keep(allowed, within);
    if (demand->kind != DEMAND_OF_COMPONENTS)
        TRY(read_node_lists(demand, empty->site, resources, allowed, err));
    TRY(reach_find_needed(empty->site, resources, &demand->filesystems, err));
    reach_narrow(empty->site, demand->filesystems, allowed);
    read_width(demand, resources);
    TRY(compound_read_parts(demand, empty, resources, allowed, err));
    return choices_find(demand, empty, resources, allowed, err);
}

enum err_code demand_new(const struct pool *empty, const Resources *resources, int64_t time_limit_s,
                         const struct bitmap *within, struct demand **demand, struct err *err)
{
    const struct site *site = empty->site;
    struct demand *made = xmalloc(sizeof *made);
    *made = (struct demand){
        .exclusive = resources->exclusive,
        .time_limit_s = time_limit_s,
        .window = *resources->reservation ? xstrdup(resources->reservation) : NULL,
        .required = bitmap_new(site->node_count),
        .reach = bitmap_new(site->node_count),
    };
    enum err_code code = resolve(made, empty, resources, within, err);
    if (code) {
        demand_free(made);
        return code;
    }
    hold_out(made, site, resources);
    *demand = made;
    return ERR_NONE;
}

enum err_code demand_new_bare(const struct site *site, const Chunk *chunk, struct demand **demand,
                              struct err *err)
{
    struct demand *made = xcalloc(1, sizeof *made);
    made->required = bitmap_new(site->node_count);
    if (read_chunk(made, site, chunk, err)) {
        demand_free(made);
        return err->code;
    }
    *demand = made;
    return ERR_NONE;
}

/* NOLINTNEXTLINE(misc-no-recursion): parts have no parts */
void demand_free(struct demand *demand)
{
    for (size_t i = 0; i < demand->part_count; i++)
        demand_free(demand->parts[i].demand);
    free(demand->parts);
    free(demand->parallel);
    for (size_t i = 0; i < demand->choice_count; i++)
        choice_free(&demand->choices[i]);
    constraint_free(demand->constraint);
    constraint_free(demand->preference);
    free(demand->relaxed);
    free(demand->choices);
    free(demand->window);
    free(demand->licences);
    free(demand->required);
    free(demand->reach);
    free(demand->home);
    free(demand);
}
