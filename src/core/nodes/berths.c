#include "core/nodes/berths.h"

#include <string.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "core/access/trust.h"
#include "core/fleet/assets.h"
#include "core/fleet/retirement.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/watch.h"
#include "core/nodes/nodes.h"
#include "model/hardware.h"
#include "model/limits.h"
#include "model/wire.h"
#include "site/limits.h"

static void free_allocation(void *pointer)
{
    struct allocation *allocation = pointer;
    free(allocation->record);
    free(allocation->message);
    free(allocation);
}

void berths_init(struct core *core)
{
    core->allocations = xmalloc(sizeof *core->allocations);
    *core->allocations = (struct allocations){
        g_ptr_array_new_with_free_func(free_allocation),
        xcalloc(core->site->pool_count, sizeof(struct pool_state)),
    };
}

void berths_free(struct core *core)
{
    struct allocations *table = core->allocations;
    for (size_t i = 0; i < core->site->pool_count; i++)
        free(table->pools[i].trouble);
    g_ptr_array_unref(table->all);
    free(table->pools);
    free(table->obstacle);
    free(table);
}

size_t berths_record_count(const struct core *core)
{
    return core->allocations->all->len;
}

void berths_set_text(char **text, const char *value)
{
    AUTO_ARENA struct arena arena = {0};
    UNUSED AUTO_FREE char *old = *text;
    *text = value ? xstrdup(node_tame_text(value, &arena)) : NULL;
}

struct pool_state *berths_pool_state(const struct core *core, const struct site_pool *pool)
{
    return &core->allocations->pools[pool - core->site->pools];
}

struct allocation *berths_find(const struct core *core, const char *name)
{
    const GPtrArray *all = core->allocations->all;
    for (guint i = 0; i < all->len; i++)
        if (strcmp(((struct allocation *)all->pdata[i])->record->name, name) == 0)
            return all->pdata[i];
    return NULL;
}

struct node *berths_node(const struct core *core, const Lodger *lodger)
{
    return &core->nodes[site_find_node(core->site, lodger->node)];
}

const Lodging *berths_lodging(const struct node *node)
{
    return node->allocation ? node->allocation->record->lodgers[node->rank]->lodging : NULL;
}

static const struct site_pool *pool_with_berths(const struct site *site, const Allocation *record)
{
    const struct site_pool *pool = site_find_pool(site, record->pool);
    for (size_t i = 0; pool && i < record->n_lodgers; i++) {
        size_t position = site_find_node(site, record->lodgers[i]->node);
        if (position == SITE_NOT_FOUND || site->nodes[position].pool != pool)
            return NULL;
    }
    return pool;
}

struct allocation *berths_add(struct core *core, const Allocation *record)
{
    struct allocation *allocation = xmalloc(sizeof *allocation);
    *allocation = (struct allocation){wire_clone(record), site_find_pool(core->site, record->pool)};
    g_ptr_array_add(core->allocations->all, allocation);
    for (size_t i = 0; i < record->n_lodgers; i++) {
        struct node *node = berths_node(core, record->lodgers[i]);
        node->allocation = allocation;
        node->rank = i;
    }
    core->assets->changed = true;
    return allocation;
}

static struct bytes key_of(const Allocation *record)
{
    return (struct bytes){record->name, strlen(record->name)};
}

enum err_code berths_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Allocation *record = wire_unpack(&arena, &allocation__descriptor, body.data, body.length);
    if (!record)
        return err_set(err, ERR_DAMAGED, "the record of an allocation is malformed");
    if (pool_with_berths(core->site, record)) {
        berths_add(core, record);
        return ERR_NONE;
    }
    core_log(core, LOG_LEVEL_WARNING, 0, "allocation %s has no place in this site, and will lapse",
             record->name);
    changes_drop_record(&core->changes, RECORD_ALLOCATION, key_of(record));
    return ERR_NONE;
}

/* An allocation's end closes its nodes as a retirement does. */
static void publish_closings(struct core *core)
{
    retirement_publish(core);
    core->assets->changed = true;
}

void berths_store(struct core *core, struct allocation *allocation, const Allocation *record)
{
    changes_put_message(&core->changes, RECORD_ALLOCATION, key_of(record), record);
    UNUSED AUTO_FREE Allocation *old = allocation->record;
    allocation->record = wire_clone(record);
    if (old->closes_ms != record->closes_ms)
        publish_closings(core);
    for (size_t i = 0; i < old->n_lodgers; i++)
        node_update_usable(core, berths_node(core, old->lodgers[i]));
}

static void vacate_node(struct core *core, struct node *node, const char *why)
{
    trust_void(core, node->status->name);
    node->allocation = NULL;
    if (node->agent)
        core_agent_left(core, node->agent);
    node_stop_jobs(core, node, why);
    node->silent_beats = 0;
    node->departed = false;
    NodeStatus status = *node->status;
    status.lost_ms = 0;
    node_set_status(core, node, &status);
}

void berths_vacate(struct core *core, struct allocation *allocation, const char *why)
{
    const Allocation *record = allocation->record;
    if (record->slurm_id)
        core_log(core, LOG_LEVEL_INFO, 0, "%s", why);
    for (size_t i = 0; i < record->n_lodgers; i++)
        vacate_node(core, berths_node(core, record->lodgers[i]), why);
    changes_drop_record(&core->changes, RECORD_ALLOCATION, key_of(record));
    g_ptr_array_remove(core->allocations->all, allocation);
    publish_closings(core);
    watches_settle(core->watches, core);
}

bool berths_expect_agent(const struct core *core, const struct node *node)
{
    return !core->site->nodes[node - core->nodes].pool ||
           (node->allocation && node->allocation->record->stage >= ALLOCATION__STAGE__RUNNING) ||
           berths_lodging(node) || node->jobs->len > 0;
}

bool berths_allow_work(const struct core *core, const struct node *node)
{
    const struct site_node *declared = &core->site->nodes[node - core->nodes];
    const Lodging *lodging = berths_lodging(node);
    return !declared->pool ||
           (lodging && node->allocation->record->stage == ALLOCATION__STAGE__RUNNING &&
            wire_compare(lodging->hardware, declared->hardware) == 0);
}

int64_t berths_closing_ms(const struct core *core, size_t position)
{
    const struct allocation *allocation = core->nodes[position].allocation;
    return allocation ? allocation->record->closes_ms : 0;
}

const char *berths_address(const struct core *core, const char *node)
{
    size_t position = site_find_node(core->site, node);
    const Lodging *lodging =
        position == SITE_NOT_FOUND ? NULL : berths_lodging(&core->nodes[position]);
    return lodging ? lodging->address : "";
}

/* Sound, and with nothing that would set alike nodes apart. */
static Hardware *tame_hardware(const Hardware *found, struct arena *arena)
{
    Hardware *kept = wire_new(arena, &hardware__descriptor);
    kept->cpus = CLAMP(found->cpus, 1, SITE_MOST_CPUS);
    bool is_regular = (uint64_t)(uint16_t)found->sockets * (uint16_t)found->cores_per_socket *
                          (uint16_t)found->threads_per_core ==
                      kept->cpus;
    kept->sockets = is_regular ? (uint16_t)found->sockets : 1;
    kept->cores_per_socket = is_regular ? (uint16_t)found->cores_per_socket : kept->cpus;
    kept->threads_per_core = is_regular ? (uint16_t)found->threads_per_core : 1;
    kept->memory_mib = CLAMP(found->memory_mib, 1, UINT32_MAX);
    kept->tmp_mib = LESSER(found->tmp_mib, UINT32_MAX);
    for (size_t i = 0; i < cpu_feature_count; i++)
        if (strings_contain(found->features, found->n_features, cpu_features[i].name))
            ARENA_PUSH(arena, kept->features, kept->n_features, (char *)cpu_features[i].name);
    for (size_t i = 0; i < LESSER(found->n_gpus, LIMIT_NODE_GPUS); i++) {
        Gpu *gpu = wire_new(arena, &gpu__descriptor);
        gpu->type = node_tame_text(found->gpus[i]->type, arena);
        gpu->number = (uint32_t)i;
        ARENA_PUSH(arena, kept->gpus, kept->n_gpus, gpu);
    }
    return kept;
}

void berths_greeted(struct core *core, struct node *node, const Hello *hello)
{
    struct allocation *allocation = node->allocation;
    node->departed = false;
    if (!allocation || !hello->lodging || !hello->lodging->hardware || berths_lodging(node))
        return;
    AUTO_ARENA struct arena arena = {0};
    Lodging lodging = LODGING__INIT;
    lodging.hardware = tame_hardware(hello->lodging->hardware, &arena);
    lodging.host = node_tame_text(hello->lodging->host, &arena);
    lodging.address = node_tame_text(hello->lodging->address, &arena);
    Allocation *record = wire_copy(&arena, allocation->record);
    record->lodgers[node->rank]->lodging = &lodging;
    berths_store(core, allocation, record);
    allocation->needed_ms = core->now_ms;
    struct pool_state *state = berths_pool_state(core, allocation->pool);
    berths_set_text(&state->trouble, NULL);
    pacing_succeeded(&state->pacing);
    if (record->stage < ALLOCATION__STAGE__RUNNING)
        pacing_expect_news(&state->pacing, core->now_ms);
}

void berths_agent_left(struct core *core, struct node *node)
{
    if (!node->allocation)
        return;
    node->departed = true;
    pacing_expect_news(&berths_pool_state(core, node->allocation->pool)->pacing, core->now_ms);
}

void berths_blame_departure(struct core *core, struct job *job)
{
    const Placement *placement = job->record.placement;
    for (uint32_t i = 0; core->site->pool_count > 0 && i < placement->n_shares; i++) {
        const struct node *node = job_node(core, job, i);
        if (!node || !node->departed || job->record.state == JOB_STATE__COMPLETING)
            continue;
        AUTO_FREE char *why = xasprintf("the allocation of node %s ended", node->status->name);
        job_explain(job, why);
        lifecycle_stop(core, job, JOB_STATE__NODE_FAIL);
    }
}

enum err_code berths_admit(const struct core *core, const struct demand *demand, struct err *err)
{
    if (core->site->pool_count == 0)
        return ERR_NONE;
    AUTO_FREE struct bitmap *lasting = bitmap_copy(demand->reach);
    const struct site_pool *longest = NULL;
    BITMAP_FOR_EACH (node, demand->reach) {
        const struct site_pool *pool = core->site->nodes[node].pool;
        if (!pool || demand->time_limit_s <= pool->longest_job_s)
            continue;
        bitmap_set(lasting, node, false);
        if (!longest || pool->longest_job_s > longest->longest_job_s)
            longest = pool;
    }
    if (!longest || queue_could_fit(core->queue, demand, lasting))
        return ERR_NONE;
    AUTO_BUF struct buf limit = {0};
    AUTO_BUF struct buf room = {0};
    duration_format_full(&limit, demand->time_limit_s);
    duration_format_full(&room, longest->longest_job_s);
    return err_set(err, ERR_TIME_LIMIT,
                   "its time limit is %s, and an allocation of pool %s leaves a job at most %s",
                   limit.data, longest->name, room.data);
}

enum err_code berths_check_site(const struct core *core, const struct site *site, struct err *err)
{
    const GPtrArray *all = core->allocations->all;
    for (guint i = 0; i < all->len; i++) {
        const struct allocation *allocation = all->pdata[i];
        const struct site_pool *pool = pool_with_berths(site, allocation->record);
        if (!pool && !allocation->pool->within)
            return err_set(err, ERR_NODE_STATE,
                           "it has no room for an allocation that pool %s holds; wait until that "
                           "is given back, or run 'drover down' first",
                           allocation->pool->name);
    }
    return ERR_NONE;
}
