#include "sched/forecast/snapshot.h"

#include "sched/claims/steering.h"
#include "sched/forecast/snapshot_state.h"
#include "sched/queue/state.h"
#include "sched/queue/windows.h"

static struct snapshot *new_empty(struct snapshot *base)
{
    struct snapshot *snapshot = g_atomic_rc_box_new0(struct snapshot);
    snapshot->base = base ? snapshot_share(base) : NULL;
    snapshot->prospects = g_array_new(false, false, sizeof(struct frozen_prospect));
    terms_copier_init(&snapshot->copier, base ? &base->copier : NULL);
    return snapshot;
}

struct snapshot *snapshot_new(struct queue *queue)
{
    /* A forecast works its reservations out anew, and equally good ones can differ. */
    queue_judge_afresh(queue);

    struct snapshot *snapshot = new_empty(NULL);
    snapshot->site = queue->site;
    snapshot->pace = (struct pace){queue->pace.slice_work, queue->pace.long_work,
                                   .many_lanes = queue->pace.many_lanes};
    snapshot->now_ms = queue->now_ms;
    snapshot->usable = bitmap_copy(queue->usable);
    if (queue->pool->troubled) {
        snapshot->mounts = pool_new(queue->site);
        pool_assign_mounts(snapshot->mounts, queue->pool);
    }
    snapshot->windows = queue->windows ? windows_share(queue->windows) : NULL;
    for (size_t i = 0; i < queue->site->condo_count; i++)
        eviction_risk_follow_time(queue, i);
    snapshot->traffic =
        g_memdup2(queue->traffic, queue->site->condo_count * sizeof(struct traffic));
    snapshot->holdings = g_ptr_array_new_with_free_func(free);
    snapshot->holding_groups = g_hash_table_new(NULL, NULL);
    struct timeline_walk walk = {0};
    for (const struct release *at = NULL; (at = timeline_next(&queue->holdings, &walk));) {
        struct holding *copy = holding_copy(at->holding);
        copy->terms = copy_terms(&snapshot->copier, copy->terms);
        g_ptr_array_add(snapshot->holdings, copy);
    }
    return snapshot;
}

struct snapshot *snapshot_share(struct snapshot *snapshot)
{
    return g_atomic_rc_box_acquire(snapshot);
}

static void clear(void *data)
{
    struct snapshot *snapshot = data;
    for (guint i = 0; i < snapshot->prospects->len; i++)
        mould_release(g_array_index(snapshot->prospects, struct frozen_prospect, i).mould);
    g_array_unref(snapshot->prospects);
    terms_copier_free(&snapshot->copier);
    if (snapshot->base) {
        g_atomic_rc_box_release_full(snapshot->base, clear);
        return;
    }
    free(snapshot->usable);
    if (snapshot->mounts)
        pool_free(snapshot->mounts);
    g_free(snapshot->traffic);
    if (snapshot->windows)
        windows_release(snapshot->windows);
    g_ptr_array_unref(snapshot->holdings);
    g_hash_table_destroy(snapshot->holding_groups);
}

void snapshot_release(struct snapshot *snapshot)
{
    g_atomic_rc_box_release_full(snapshot, clear);
}

void snapshot_add(struct snapshot *snapshot, const struct prospect *prospect)
{
    struct frozen_prospect frozen = {*prospect, mould_share(prospect->entry.shape->mould)};
    frozen.prospect.entry.shape = NULL;
    frozen.prospect.entry.lane = NULL;
    frozen.prospect.entry.terms = copy_terms(&snapshot->copier, prospect->entry.terms);
    if (prospect->prerequisite_count > 0)
        frozen.prospect.prerequisites =
            arena_copy(&snapshot->copier.arena, prospect->prerequisites,
                       prospect->prerequisite_count * sizeof *prospect->prerequisites);
    g_array_append_val(snapshot->prospects, frozen);
}

void queue_visit_first(struct queue *queue, size_t most,
                       void (*visit)(struct queue_entry *entry, void *context), void *context)
{
    struct spot spot = {0};
    for (struct lane *lane = NULL;
         most > 0 && (lane = lane_order_next(&queue->lane_order, &spot));) {
        struct lane_walk walk = {lane};
        for (struct queue_entry *entry = NULL; most > 0 && (entry = lane_walk_next(&walk)); most--)
            visit(entry, context);
        lane_walk_end(&walk);
    }
}

void snapshot_group_holding(struct snapshot *snapshot, uint64_t id, uint64_t group)
{
    g_hash_table_insert(snapshot->holding_groups, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(group));
}

struct snapshot *snapshot_suppose(struct snapshot *base, const struct prospect *prospect)
{
    struct snapshot *snapshot = new_empty(base);
    snapshot_add(snapshot, prospect);
    return snapshot;
}
