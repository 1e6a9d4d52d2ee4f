#include "core/nodes/allocations.h"

#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "core/access/trust.h"
#include "core/digest.h"
#include "core/fleet/retirement.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "model/job.h"
#include "model/wire.h"
#include "sched/allocations/wanted_nodes.h"

enum {
    JUDGING_PERIOD_MS = 1000,
    CLOSING_MARGIN_MS = 15000, /* before Slurm's own end */
    END_TOLERANCE_MS = 20000,  /* a smaller change is taken for Slurm's slowness to answer */
    RECANCEL_MS = 30000,
    START_ALLOWANCE_S = 3600, /* for a token, beyond the longest wait */
};

static struct allocation *allocation_at(const struct core *core, size_t position)
{
    return core->allocations->all->pdata[position];
}

static void set_stage(struct core *core, struct allocation *allocation, Allocation__Stage stage)
{
    Allocation record = *allocation->record;
    record.stage = stage;
    berths_store(core, allocation, &record);
}

static void give_back(struct core *core, struct allocation *allocation, const char *why)
{
    if (allocation->record->stage == ALLOCATION__STAGE__LEAVING)
        return;
    berths_set_text(&allocation->message, why);
    set_stage(core, allocation, ALLOCATION__STAGE__LEAVING);
}

static void note_failure(struct core *core, const struct site_pool *pool, const char *failure)
{
    struct pool_state *state = berths_pool_state(core, pool);
    berths_set_text(&state->trouble, failure);
    pacing_failed(&state->pacing, core->now_ms);
    core_log(core, LOG_LEVEL_WARNING, 0, "pool %s pauses for %" PRId64 " s: %s", pool->name,
             state->pacing.pause_ms / 1000, state->trouble);
}

static bool is_in_service(const struct node *node)
{
    return !node->status->drained && !node->status->down && !node->status->lost_ms;
}

/* One whose link is down for the moment counts, or each restart would ask for more. */
static bool is_coming(const struct core *core, const struct node *node)
{
    return node->allocation && node->allocation->record->stage != ALLOCATION__STAGE__LEAVING &&
           is_in_service(node) && !retirement_has_come(core, node) &&
           (!node->agent || !berths_allow_work(core, node));
}

static bool is_vacant(const struct core *core, size_t position, const struct site_pool *pool)
{
    const struct node *node = &core->nodes[position];
    return core->site->nodes[position].pool == pool && !node->allocation && is_in_service(node) &&
           node->jobs->len == 0;
}

/* Until the size of its nodes is known, a pool cannot tell whether it needs a second. */
static bool may_grow(const struct core *core, const struct site_pool *pool)
{
    size_t held = 0;
    for (guint i = 0; i < core->allocations->all->len; i++)
        held += allocation_at(core, i)->pool == pool;
    size_t vacant = 0;
    for (size_t n = 0; n < core->site->node_count; n++)
        vacant += is_vacant(core, n, pool);
    return !core->allocations->closed && !core->allocations->obstacle && !core->alarm.code &&
           pacing_may_ask(&berths_pool_state(core, pool)->pacing, core->now_ms) &&
           held < (berths_usual_hardware(pool) ? pool->max_allocations : 1) &&
           vacant >= pool->nodes_each;
}

static void judge(struct core *core, struct allocation *allocation, const struct bitmap *wanted)
{
    const Allocation *record = allocation->record;
    bool is_needed = false;
    bool is_busy = false;
    bool has_hope = false;
    for (size_t i = 0; i < record->n_lodgers; i++) {
        struct node *node = berths_node(core, record->lodgers[i]);
        is_busy |= node->jobs->len > 0;
        is_needed |= node->was_used || bitmap_has(wanted, (size_t)(node - core->nodes));
        has_hope |= !node->status->lost_ms;
        node->was_used = false;
    }
    if (is_needed || is_busy || !allocation->needed_ms || allocation->needed_ms > core->now_ms)
        allocation->needed_ms = core->now_ms;
    if (is_busy || record->stage == ALLOCATION__STAGE__LEAVING)
        return;
    if (!has_hope) {
        note_failure(core, allocation->pool,
                     "an allocation ran, and its agents were not heard from");
        give_back(core, allocation, "its agents were not heard from");
    } else if (allocation->pool->within) {
        if (strcmp(record->terms, allocation->pool->terms) != 0)
            give_back(core, allocation, "the cluster is now in another job");
    } else if (record->closes_ms && record->closes_ms <= core->now_ms) {
        give_back(core, allocation, "its time was up");
    } else if (core->now_ms - allocation->needed_ms >= allocation->pool->idle_s * 1000) {
        give_back(core, allocation, "no job needed it");
    }
}

/* Gives back what is not needed, and names a pool that should grow, if any should. */
static const struct site_pool *judge_all(struct core *core)
{
    const struct site *site = core->site;
    AUTO_FREE struct bitmap *coming = bitmap_new(site->node_count);
    AUTO_FREE struct bitmap *vacant = bitmap_new(site->node_count);
    for (size_t n = 0; n < site->node_count; n++)
        bitmap_set(coming, n, is_coming(core, &core->nodes[n]));
    for (size_t p = 0; p < site->pool_count; p++) {
        const struct site_pool *pool = &site->pools[p];
        if (!may_grow(core, pool))
            continue;
        if (pool->within)
            return pool;
        for (size_t n = 0; n < site->node_count; n++)
            if (is_vacant(core, n, pool))
                bitmap_set(vacant, n, true);
    }
    AUTO_FREE struct bitmap *wanted = wanted_nodes_find(core->queue, coming, vacant);
    for (guint i = 0; i < core->allocations->all->len; i++)
        judge(core, allocation_at(core, i), wanted);
    bitmap_keep(wanted, vacant);
    return bitmap_is_empty(wanted) ? NULL : site->nodes[bitmap_next(wanted, 0)].pool;
}

static struct allocation *ask(struct core *core, const struct site_pool *pool, const char *tag,
                              struct arena *arena)
{
    Allocation record = ALLOCATION__INIT;
    uint64_t serial = (uint64_t)core->now_ms;
    do
        record.name = arena_printf(arena, "drover-%s-%" PRIx64, tag, serial++);
    while (berths_find(core, record.name));
    record.pool = (char *)pool->name;
    record.terms = (char *)pool->terms;
    record.asked_ms = core->now_ms;
    record.slurm_id = pool->within;
    for (size_t n = 0; n < core->site->node_count && record.n_lodgers < pool->nodes_each; n++) {
        if (!is_vacant(core, n, pool))
            continue;
        Lodger *lodger = wire_new(arena, &lodger__descriptor);
        lodger->node = (char *)core->site->nodes[n].name;
        ARENA_PUSH(arena, record.lodgers, record.n_lodgers, lodger);
    }
    struct allocation *allocation = berths_add(core, &record);
    berths_store(core, allocation, &record);
    return allocation;
}

static void add_to_chore(struct pool_chore *chore, const struct allocation *allocation,
                         struct arena *arena)
{
    chore->pool = allocation->pool;
    ARENA_PUSH(arena, chore->allocations, chore->count, wire_copy(arena, allocation->record));
}

static size_t dismiss_agents(struct core *core, const Allocation *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->n_lodgers; i++) {
        peer_id agent = berths_node(core, record->lodgers[i])->agent;
        orders_dismiss(core, agent);
        count += agent != 0;
    }
    return count;
}

static void vacate(struct core *core, struct allocation *allocation, const char *state)
{
    const Allocation *record = allocation->record;
    AUTO_FREE char *why = record->stage == ALLOCATION__STAGE__LEAVING
                              ? xasprintf("Slurm job %" PRIu64 " was given back%s%s",
                                          record->slurm_id, allocation->message ? ": " : "",
                                          allocation->message ? allocation->message : "")
                              : xasprintf("Slurm job %" PRIu64 " ended%s%.40s", record->slurm_id,
                                          *state ? " as " : "", state);
    bool was_reached = false;
    for (size_t i = 0; i < record->n_lodgers; i++)
        was_reached |= record->lodgers[i]->lodging != NULL;
    if (!was_reached && record->stage != ALLOCATION__STAGE__LEAVING) {
        AUTO_FREE char *failure =
            xasprintf("%s before its agents came; see allocations/%s.log in the cluster's folder",
                      why, record->name);
        note_failure(core, allocation->pool, failure);
    }
    berths_vacate(core, allocation, why);
}

/* An allocation that was there before the cluster is not Drover's to cancel. */
static struct allocation *next_to_cancel(struct core *core)
{
    for (guint i = core->allocations->all->len; i > 0; i--) {
        struct allocation *allocation = allocation_at(core, i - 1);
        bool is_due = (uint64_t)(core->now_ms - allocation->cancelled_ms) >= RECANCEL_MS;
        if (allocation->record->stage != ALLOCATION__STAGE__LEAVING)
            continue;
        if (allocation->pool->within && dismiss_agents(core, allocation->record) == 0)
            vacate(core, allocation, "");
        else if (!allocation->pool->within && is_due)
            return allocation;
    }
    return NULL;
}

static bool find_poll(struct core *core, struct pool_chore *chore, struct arena *arena)
{
    for (guint i = 0; i < core->allocations->all->len; i++) {
        const struct allocation *allocation = allocation_at(core, i);
        const struct pacing *pacing = &berths_pool_state(core, allocation->pool)->pacing;
        if (chore->count ? allocation->pool == chore->pool
                         : pacing_poll_is_due(pacing, core->now_ms))
            add_to_chore(chore, allocation, arena);
    }
    if (chore->count > 0)
        pacing_polled(&berths_pool_state(core, chore->pool)->pacing, core->now_ms);
    return chore->count > 0;
}

struct pool_chore allocations_next_chore(struct core *core, const char *tag, struct arena *arena)
{
    struct allocations *table = core->allocations;
    struct pool_chore chore = {CHORE_CANCEL};
    struct allocation *leaving = next_to_cancel(core);
    if (leaving) {
        leaving->cancelled_ms = core->now_ms;
        dismiss_agents(core, leaving->record);
        pacing_expect_news(&berths_pool_state(core, leaving->pool)->pacing, core->now_ms);
        add_to_chore(&chore, leaving, arena);
        return chore;
    }
    chore.kind = CHORE_POLL;
    if (find_poll(core, &chore, arena))
        return chore;
    if (table->judged_version == queue_version(core->queue) &&
        (uint64_t)(core->now_ms - table->judged_ms) < JUDGING_PERIOD_MS)
        return (struct pool_chore){CHORE_NONE};
    const struct site_pool *growing = judge_all(core);
    table->judged_version = queue_version(core->queue);
    table->judged_ms = growing ? 0 : core->now_ms;
    chore.kind = growing ? CHORE_SUBMIT : CHORE_NONE;
    if (growing)
        add_to_chore(&chore, ask(core, growing, tag, arena), arena);
    return chore;
}

void allocations_invite(struct core *core, const struct site_pool *pool, const char *node,
                        struct bytes secret)
{
    struct digest digest = digest_of(secret.data, secret.length);
    trust_invite(core, node, (ProtobufCBinaryData){sizeof digest.bytes, digest.bytes},
                 pool->max_wait_s + START_ALLOWANCE_S);
}

/* Slurm may have taken a job for which it reported a failure, so that one is cancelled too. */
void allocations_submitted(struct core *core, const char *name, uint64_t slurm_id,
                           const char *failure)
{
    struct allocation *allocation = berths_find(core, name);
    if (!allocation)
        return;
    if (failure) {
        note_failure(core, allocation->pool, failure);
        give_back(core, allocation, failure);
        return;
    }
    Allocation record = *allocation->record;
    record.slurm_id = slurm_id ? slurm_id : record.slurm_id;
    record.stage = GREATER(record.stage, ALLOCATION__STAGE__QUEUED);
    berths_store(core, allocation, &record);
    struct pool_state *state = berths_pool_state(core, allocation->pool);
    berths_set_text(&state->trouble, NULL);
    pacing_expect_news(&state->pacing, core->now_ms + PACING_FIRST_GAP_MS);
    core_log(core, LOG_LEVEL_INFO, 0, "pool %s has Slurm job %" PRIu64, allocation->pool->name,
             record.slurm_id);
}

/* Any state that is not known for an end is waited out. */
static bool has_ended(const char *state)
{
    static char *const ends[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                 "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};
    return strings_contain(ends, COUNT_OF(ends), state);
}

static void follow(struct core *core, struct allocation *allocation, const struct sighting *seen)
{
    Allocation record = *allocation->record;
    bool runs = strcmp(seen->state, "RUNNING") == 0;
    record.slurm_id = seen->slurm_id;
    if (record.stage != ALLOCATION__STAGE__LEAVING) {
        AUTO_FREE char *message = xasprintf("%s (%s)", seen->state, seen->reason);
        berths_set_text(&allocation->message, runs ? NULL : message);
        record.stage = runs ? ALLOCATION__STAGE__RUNNING : ALLOCATION__STAGE__QUEUED;
    }
    int64_t closes_ms =
        seen->left_s == TIME_UNLIMITED ? 0 : core->now_ms + seen->left_s * 1000 - CLOSING_MARGIN_MS;
    if (runs && llabs(closes_ms - record.closes_ms) > END_TOLERANCE_MS)
        record.closes_ms = closes_ms;
    if (wire_compare(&record, allocation->record) != 0)
        berths_store(core, allocation, &record);
}

void allocations_polled(struct core *core, const char *pool, const struct sighting *sightings,
                        size_t count, const char *failure)
{
    for (guint i = core->allocations->all->len; i > 0; i--) {
        struct allocation *allocation = allocation_at(core, i - 1);
        if (strcmp(allocation->pool->name, pool) != 0)
            continue;
        if (failure) {
            berths_set_text(&allocation->message, failure);
            continue;
        }
        const struct sighting *seen = sightings;
        while (seen < sightings + count &&
               (allocation->pool->within ? seen->slurm_id != allocation->record->slurm_id
                                         : strcmp(seen->name, allocation->record->name) != 0))
            seen++;
        if (seen == sightings + count || has_ended(seen->state))
            vacate(core, allocation, seen == sightings + count ? "" : seen->state);
        else
            follow(core, allocation, seen);
    }
}

bool allocations_need_check(const struct core *core)
{
    return !core->allocations->is_checked;
}

void allocations_set_obstacle(struct core *core, const char *why)
{
    core->allocations->is_checked = !why;
    berths_set_text(&core->allocations->obstacle, why);
}

bool allocations_have(const struct core *core, const char *name)
{
    return berths_find(core, name) != NULL;
}

void allocations_close(struct core *core)
{
    core->allocations->closed = true;
    for (guint i = 0; i < core->allocations->all->len; i++)
        give_back(core, allocation_at(core, i), "the cluster was stopped");
}
