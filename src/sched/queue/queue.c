#include "sched/queue/queue.h"

#include <assert.h>

#include "base/alloc.h"
#include "sched/claims/steering.h"
#include "sched/claims/zones.h"
#include "sched/queue/charges.h"
#include "sched/queue/openings.h"
#include "sched/queue/pass.h"
#include "sched/queue/plan.h"
#include "sched/queue/round.h"

struct pool *queue_new_pool(struct queue *queue)
{
    struct pool *pool = pool_new(queue->site);
    pool->work = &queue->work;
    return pool;
}

struct queue *queue_new(struct pool *pool)
{
    const struct site *site = pool->site;
    struct queue *queue = xmalloc(sizeof *queue);
    *queue = (struct queue){
        .site = site,
        .policy = site->policy,
        .now_ms = 1,
        .pool = pool,
        .usable = bitmap_new(site->node_count),
        .usable_version = 1,
        .insiders = g_ptr_array_new(),
        .shapes = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .patterns = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .rival_groups = rival_groups_new(),
        .reach_groups = reach_groups_new(),
        .lanes = lanes_new(),
        .contenders = g_ptr_array_new(),
        .traffic = site->condo_count ? xcalloc(site->condo_count, sizeof(struct traffic)) : NULL,
        .pass = {.number = 1,
                 .covered = bitmap_new(site->node_count),
                 .closed = bitmap_new(site->node_count),
                 .closed_licences = xcalloc(site->licence_count, sizeof(int64_t))},
        .round = {.number = 1, .withheld = bitmap_new(site->node_count)},
        .room_version = 1,
        .kept_back = bitmap_new(site->node_count),
        .openings = xcalloc(site->node_count, sizeof *queue->openings),
        .opening_of = xcalloc(site->node_count, sizeof *queue->opening_of),
        .open = bitmap_new(site->node_count),
        .version = 1,
        .allowed = bitmap_new(site->node_count),
        .positions = xcalloc(site->node_count, sizeof *queue->positions),
    };
    pool->work = &queue->work;
    queue->empty = queue_new_pool(queue);
    queue->future = queue_new_pool(queue);
    queue->view = queue_new_pool(queue);
    for (size_t n = 0; n < site->node_count; n++)
        queue->all_cpus += site->nodes[n].cpus;
    return queue;
}

void queue_free(struct queue *queue)
{
    shapes_forget(queue);
    assert(g_hash_table_size(queue->rival_groups) == 0 && queue->holdings.count == 0);
    queue->pool->work = NULL;
    queue_set_windows(queue, NULL);
    plan_free(queue);
    zones_free(queue);
    free(queue->traffic);
    pool_free(queue->empty);
    pool_free(queue->future);
    pool_free(queue->view);
    g_ptr_array_unref(queue->insiders);
    g_ptr_array_unref(queue->contenders);
    g_hash_table_destroy(queue->shapes);
    g_hash_table_destroy(queue->patterns);
    g_hash_table_destroy(queue->rival_groups);
    g_hash_table_destroy(queue->reach_groups);
    g_hash_table_destroy(queue->lanes);
    seating_free(&queue->trial);
    free(queue->usable);
    free(queue->round.withheld);
    free(queue->pass.covered);
    free(queue->pass.closed);
    free(queue->pass.closed_licences);
    free(queue->kept_back);
    free(queue->openings);
    free(queue->opening_of);
    free(queue->open);
    free(queue->allowed);
    free(queue->positions);
    free(queue);
}

void queue_set_time(struct queue *queue, int64_t now_ms)
{
    now_ms = GREATER(now_ms, 1);
    if (now_ms < queue->now_ms)
        queue_judge_afresh(queue);
    queue->now_ms = now_ms;
}

void queue_judge_afresh(struct queue *queue)
{
    pass_start_over(queue);
    zones_stir_all(queue);
    queue->version++;
}

/* In a long round, some job ahead in the pass, or an owner of the node, may have had its turn. */
static void note_more_room(struct queue *queue, size_t node)
{
    if (queue_presses_on(queue) || (queue->round.is_long && zones_were_reviewed(queue, node)))
        round_withhold(queue, node);
}

/* What the claims leave of a node is worked out only by a review. */
static void note_less_room(struct queue *queue, const struct seat *seat)
{
    if (!queue_presses_on(queue))
        return;
    openings_take(queue, seat);
    if (zones_encumber(queue, seat->node))
        round_withhold(queue, seat->node);
}

static void book_seat(struct queue *queue, const struct seat *seat, bool holds)
{
    (holds ? pool_take : pool_give_back)(queue->pool, seat->node, seat->amount);
    steering_note_seat(queue, seat, holds);
    if (holds) {
        note_less_room(queue, seat);
    } else {
        pool_note_if_idle(queue->pool, seat->node);
        note_more_room(queue, seat->node);
    }
}

static void book(struct queue *queue, struct holding *holding, bool holds)
{
    for (size_t i = 0; i < holding->seating.count; i++)
        book_seat(queue, &holding->seating.seats[i], holds);
    for (size_t i = 0; i < holding->licence_count; i++) {
        int64_t count = holding->licences[i].count;
        pool_add_licences(queue->pool, holding->licences[i].position, holds ? -count : count);
    }
    charges_book(holding, holds);
    zones_note_holding(queue, holding, holds);
    queue->room_version += !queue_presses_on(queue);
    queue->version++;
}

struct holding *queue_hold(struct queue *queue, const struct holding *holding)
{
    struct holding *kept = holding_copy(holding);
    kept->promised = FATE_STAYS;
    kept->listed_in = 0; /* it may be a copy from another queue */
    timeline_insert(&queue->holdings, kept);
    if (kept->window)
        g_ptr_array_add(queue->insiders, kept);
    book(queue, kept, true);

    size_t standing = plan_note_holding(queue, kept);
    if (standing >= LESSER(queue->planned, queue->pass.honoured)) {
        plan_forget(queue, standing);
    } else if (queue_presses_on(queue)) {
        for (size_t i = 0; i < kept->seating.count; i++)
            round_withhold(queue, kept->seating.seats[i].node);
    } else {
        pass_restart(queue);
        plan_forget(queue, standing);
    }
    return kept;
}

void queue_let_go(struct queue *queue, struct holding *holding)
{
    timeline_remove(&queue->holdings, holding);
    if (holding->window)
        g_ptr_array_remove_fast(queue->insiders, holding);
    book(queue, holding, false);
    if (queue_presses_on(queue))
        charges_withhold(queue, holding);
    if (holding->end_ms > queue->now_ms)
        pass_start_over(queue);
    else
        pass_restart(queue);
    free(holding);
}

void queue_let_go_of_node(struct queue *queue, struct holding *holding, size_t node)
{
    struct seat *seat = holding->seating.seats;
    while (seat->node != node)
        seat++;
    book_seat(queue, seat, false);
    zones_note_vacated(queue, holding, node);
    *seat = holding->seating.seats[--holding->seating.count];
    queue->version++;
    pass_restart(queue);
}

void queue_set_usable(struct queue *queue, size_t node, bool usable)
{
    if (bitmap_has(queue->usable, node) == usable)
        return;
    bitmap_set(queue->usable, node, usable);
    note_more_room(queue, node);
    queue->usable_version++;
    queue_judge_afresh(queue);
}

void queue_set_mounted(struct queue *queue, size_t node, size_t filesystem, bool mounted)
{
    if (!pool_set_mounted(queue->pool, node, filesystem, mounted))
        return;
    pool_set_mounted(queue->empty, node, filesystem, mounted);
    note_more_room(queue, node);
    queue->usable_version++;
    queue_judge_afresh(queue);
}

const struct bitmap *queue_usable_nodes(const struct queue *queue)
{
    return queue->usable;
}

void queue_set_windows(struct queue *queue, struct windows *windows)
{
    struct windows *old = queue->windows;
    queue->windows = windows ? windows_share(windows) : NULL;
    if (old)
        windows_release(old);
    queue_judge_afresh(queue);
}

uint64_t queue_version(const struct queue *queue)
{
    return queue->version;
}

struct queue_counts queue_counts(const struct queue *queue)
{
    struct queue_counts counts = queue->counts;
    counts.lanes = g_hash_table_size(queue->lanes);
    counts.holdings = queue->holdings.count;
    counts.reservations = queue->pass.honoured;
    return counts;
}

bool queue_could_fit(const struct queue *queue, const struct demand *demand,
                     const struct bitmap *nodes)
{
    return place(demand_relaxed(demand), queue->empty, nodes, NULL);
}
