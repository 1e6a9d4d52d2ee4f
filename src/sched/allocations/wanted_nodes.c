#include "sched/allocations/wanted_nodes.h"

#include "base/alloc.h"
#include "sched/queue/causes.h"
#include "sched/queue/plan.h"
#include "sched/queue/state.h"

enum {
    MOST_TRIALS = 5000
};

struct meal {
    struct queue *queue;
    struct pool *left;
    struct pool *scratch;
    struct bitmap *open;
    const struct bitmap *vacant;
    struct bitmap *wanted;
    size_t trials;
};

static bool waits_for_nodes(struct queue *queue, const struct lane *lane)
{
    Reason reason = queue_reason(queue, lane->head);
    return reason == REASON__RESOURCES || reason == REASON__PRIORITY ||
           reason == REASON__NODES_UNAVAILABLE || reason == REASON__NODES_RETIRING;
}

/* The nodes that have time for it. The caller frees them. */
static struct bitmap *find_lasting(struct meal *meal, const struct demand *demand)
{
    const struct queue *queue = meal->queue;
    struct bitmap *nodes = bitmap_copy(demand->reach);
    struct window_query query = plan_window_query(queue, demand, queue->now_ms);
    windows_narrow(queue->windows, &query, nodes, meal->scratch);
    BITMAP_FOR_EACH (node, demand->reach) {
        const struct site_pool *pool = queue->site->nodes[node].pool;
        if (pool && !bitmap_has(queue->usable, node) && demand->time_limit_s > pool->longest_job_s)
            bitmap_set(nodes, node, false);
    }
    return nodes;
}

static bool seat_one(struct meal *meal, const struct demand *demand, const struct bitmap *lasting)
{
    AUTO_SEATING struct seating seating = {0};
    AUTO_FREE struct bitmap *allowed = bitmap_copy(meal->open);
    bitmap_keep(allowed, lasting);
    if (++meal->trials > MOST_TRIALS || !place_licences(demand, meal->left, NULL))
        return false;
    if (!place(demand, meal->left, allowed, &seating)) {
        bitmap_add(allowed, meal->vacant);
        bitmap_keep(allowed, lasting);
        if (!place(demand, meal->left, allowed, &seating))
            return false;
    }
    for (const struct seat *seat = seating.seats; seat < seating.seats + seating.count; seat++) {
        pool_take(meal->left, seat->node, seat->amount);
        bitmap_set(meal->open, seat->node, true);
        bitmap_set(meal->wanted, seat->node, true);
    }
    for (size_t i = 0; i < demand->licence_count; i++)
        pool_add_licences(meal->left, demand->licences[i].position, -demand->licences[i].count);
    return true;
}

static void seat_lane(struct meal *meal, struct lane *lane)
{
    const struct demand *demand = demand_relaxed(shape_demand(lane->shape));
    AUTO_FREE struct bitmap *lasting = find_lasting(meal, demand);
    struct lane_walk walk = {lane};
    bool fits = true;
    for (const struct queue_entry *entry = NULL; fits && (entry = lane_walk_next(&walk));)
        for (uint32_t i = 0; fits && i <= entry->more_tasks + entry->throttled_tasks; i++)
            fits = seat_one(meal, demand, lasting);
    lane_walk_end(&walk);
}

struct bitmap *wanted_nodes_find(struct queue *queue, const struct bitmap *coming,
                                 const struct bitmap *vacant)
{
    AUTO_FREE struct bitmap *open = bitmap_copy(queue->usable);
    bitmap_add(open, coming);
    struct meal meal = {queue,
                        pool_new(queue->site),
                        pool_new(queue->site),
                        open,
                        vacant,
                        bitmap_new(queue->site->node_count)};
    pool_assign(meal.left, queue->pool);
    if (queue->lane_order.count > 0) /* the first reason may reorder the lanes */
        queue_reason(queue, lane_order_next(&queue->lane_order, &(struct spot){0})->head);
    struct spot spot = {0};
    for (struct lane *lane = NULL;
         meal.trials <= MOST_TRIALS && (lane = lane_order_next(&queue->lane_order, &spot));)
        if (waits_for_nodes(queue, lane))
            seat_lane(&meal, lane);
    if (meal.trials > MOST_TRIALS)
        bitmap_add(meal.wanted, open);
    pool_free(meal.left);
    pool_free(meal.scratch);
    return meal.wanted;
}
