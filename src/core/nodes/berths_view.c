/* berths_view.c - what is told of pools: to users, and to the site. */
#include <inttypes.h>
#include <string.h>

#include "core/fleet/retirement.h"
#include "core/nodes/berths.h"
#include "core/nodes/fitness.h"
#include "model/wire.h"

const Hardware *berths_usual_hardware(const struct site_pool *pool)
{
    return pool->learnt && strcmp(pool->learnt->terms, pool->terms) == 0 ? pool->learnt->usual
                                                                         : NULL;
}

static const char *trouble_of(const struct core *core, const struct site_pool *pool)
{
    const char *obstacle = core->allocations->obstacle;
    return obstacle ? obstacle : berths_pool_state(core, pool)->trouble;
}

static char *explain_vacancy(const struct core *core, const struct site_pool *pool,
                             struct arena *arena)
{
    const char *trouble = trouble_of(core, pool);
    if (trouble)
        return arena_printf(arena, "without an allocation: %s", trouble);
    return berths_usual_hardware(pool)
               ? "without an allocation until jobs need one"
               : "without an allocation, and of unknown size until the first";
}

char *berths_explain(const struct core *core, const struct node *node, struct arena *arena)
{
    const struct site_pool *pool = core->site->nodes[node - core->nodes].pool;
    const struct allocation *allocation = node->allocation;
    if (!pool)
        return NULL;
    if (!allocation)
        return explain_vacancy(core, pool, arena);
    const Allocation *record = allocation->record;
    if (record->stage == ALLOCATION__STAGE__LEAVING && !berths_lodging(node) &&
        trouble_of(core, pool))
        return explain_vacancy(core, pool, arena);
    if (!record->slurm_id)
        return "being asked of Slurm";
    const char *doing = "waiting for";
    if (record->stage == ALLOCATION__STAGE__LEAVING || retirement_has_come(core, node))
        doing = "at the end of";
    else if (node->agent && berths_allow_work(core, node))
        return NULL;
    else if (berths_lodging(node) && !node->agent)
        doing = "out of touch in";
    else if (berths_lodging(node) || record->stage == ALLOCATION__STAGE__RUNNING)
        doing = "starting in";
    const char *message = allocation->message ? allocation->message : trouble_of(core, pool);
    return arena_printf(arena, "%s Slurm job %" PRIu64 "%s%s", doing, record->slurm_id,
                        message ? ": " : "", message ? message : "");
}

void berths_describe(const struct core *core, const struct node *node, NodeInfo *info,
                     struct arena *arena)
{
    const struct site_pool *pool = core->site->nodes[node - core->nodes].pool;
    if (!pool)
        return;
    fitness_add_reason(info->status, berths_explain(core, node, arena), core->now_ms, arena);
    if (berths_lodging(node))
        return;
    info->awaited =
        node->allocation && node->allocation->record->stage != ALLOCATION__STAGE__LEAVING;
    info->vacant = !info->awaited;
    info->status->down = info->status->down || (info->vacant && trouble_of(core, pool));
}

static Allocation *describe_allocation(const struct core *core, const struct allocation *allocation,
                                       struct arena *arena)
{
    Allocation *view = wire_copy(arena, allocation->record);
    view->message = allocation->message ? allocation->message : "";
    g_autoptr(GHashTable) jobs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < view->n_lodgers; i++) {
        const GPtrArray *here = berths_node(core, view->lodgers[i])->jobs;
        for (guint j = 0; j < here->len; j++)
            g_hash_table_add(jobs, here->pdata[j]);
    }
    view->job_count = g_hash_table_size(jobs);
    return view;
}

PoolList *allocations_list(const struct core *core, struct arena *arena)
{
    const struct allocations *table = core->allocations;
    PoolList *list = wire_new(arena, &pool_list__descriptor);
    list->closed = table->closed;
    for (size_t p = 0; p < core->site->pool_count; p++) {
        const struct site_pool *pool = &core->site->pools[p];
        const struct pacing *pacing = &table->pools[p].pacing;
        PoolInfo *info = wire_new(arena, &pool_info__descriptor);
        info->name = (char *)pool->name;
        info->options = pool->options;
        info->n_options = pool->option_count;
        info->max_allocations = pool->max_allocations;
        info->usual = (Hardware *)berths_usual_hardware(pool);
        info->trouble = trouble_of(core, pool) ? (char *)trouble_of(core, pool) : "";
        info->retry_ms = pacing_may_ask(pacing, core->now_ms) ? 0 : pacing->retry_ms;
        for (guint i = 0; i < table->all->len; i++)
            if (((const struct allocation *)table->all->pdata[i])->pool == pool)
                ARENA_PUSH(arena, info->allocations, info->n_allocations,
                           describe_allocation(core, table->all->pdata[i], arena));
        ARENA_PUSH(arena, list->pools, list->n_pools, info);
    }
    return list;
}

static bool is_larger(const Hardware *one, const Hardware *other)
{
    if (one->n_gpus != other->n_gpus)
        return one->n_gpus > other->n_gpus;
    return one->cpus != other->cpus ? one->cpus > other->cpus : one->memory_mib > other->memory_mib;
}

static LearntPool *learn_pool(const struct core *core, const struct site_pool *pool,
                              struct arena *arena)
{
    LearntPool *learnt = wire_new(arena, &learnt_pool__descriptor);
    learnt->name = (char *)pool->name;
    learnt->terms = (char *)pool->terms;
    learnt->usual = (Hardware *)berths_usual_hardware(pool);
    const struct node *end = core->nodes + core->site->node_count;
    for (const struct node *node = core->nodes; node < end; node++) {
        const Lodging *lodging = berths_lodging(node);
        if (lodging && node->allocation->pool == pool &&
            strcmp(node->allocation->record->terms, pool->terms) == 0 &&
            (!learnt->usual || is_larger(lodging->hardware, learnt->usual)))
            learnt->usual = lodging->hardware;
    }
    for (const struct node *node = core->nodes; node < end; node++) {
        const Lodging *lodging = berths_lodging(node);
        if (!lodging || node->allocation->pool != pool ||
            wire_compare(lodging->hardware, learnt->usual) == 0)
            continue;
        DeclaredNode *odd = wire_new(arena, &declared_node__descriptor);
        odd->name = node->status->name;
        odd->hardware = lodging->hardware;
        ARENA_PUSH(arena, learnt->odd, learnt->n_odd, odd);
    }
    return learnt->usual || learnt->n_odd > 0 ? learnt : NULL;
}

Learnt *allocations_learn(const struct core *core, struct arena *arena)
{
    Learnt *learnt = wire_new(arena, &learnt__descriptor);
    bool is_news = false;
    for (size_t p = 0; p < core->site->pool_count; p++) {
        LearntPool *pool = learn_pool(core, &core->site->pools[p], arena);
        is_news |= wire_compare(pool, core->site->pools[p].learnt) != 0;
        if (pool)
            ARENA_PUSH(arena, learnt->pools, learnt->n_pools, wire_copy(arena, pool));
    }
    return is_news ? learnt : NULL;
}
