#include "base/alloc.h"
#include "sched/causes.h"
#include "sched/charges.h"
#include "sched/plan.h"
#include "sched/policy.h"

/* Counters run down and windows draw near, so what is listed is good for only this long. */
enum {
    LISTING_GOOD_MS = 1000
};

/* What the lanes so far have first call on. */
struct ahead {
    struct bitmap *unclaimed;
    int64_t *licences;
};

static Reason window_reason(const struct queue *queue, const struct demand *demand)
{
    struct window_query query = plan_window_query(queue, demand, queue->now_ms);
    struct window_span span;
    if (windows_find_obstacle(queue->windows, &query, demand->reach, &span))
        return span.reason;
    return demand->window ? REASON__RESERVATION : REASON__NODES_RESERVED;
}

static bool lacks_only_mounts(const struct queue *queue, const struct demand *demand)
{
    struct pool mended = *queue->empty;
    mended.troubled = 0;
    return demand->filesystems & queue->empty->troubled &&
           place(demand, &mended, queue->usable, NULL);
}

static Reason find_reason(struct queue *queue, const struct lane *lane, struct ahead *ahead)
{
    const struct demand *demand = lane_demand(queue, lane);
    struct clearance clearance = charges_clear(queue, lane, false);
    if (!clearance.possible)
        return lacks_only_mounts(queue, demand) ? REASON__MOUNT_UNAVAILABLE
                                                : REASON__NODES_UNAVAILABLE;
    if (clearance.obstacle)
        return clearance.obstacle->name.reason;
    if (plan_is_shut_out(queue, lane))
        return window_reason(queue, demand);
    bool licensed = place_licences(demand, queue->pool, ahead->licences);
    for (size_t i = 0; i < demand->licence_count; i++)
        ahead->licences[demand->licences[i].position] += demand->licences[i].count;
    if (!licensed)
        return REASON__LICENCES;
    if (lane->claim.start_ms)
        return REASON__RESOURCES;
    bool overtaken = !bitmap_overlaps(ahead->unclaimed, demand->reach) ||
                     !place(demand, queue->empty, ahead->unclaimed, NULL);
    bitmap_remove(ahead->unclaimed, demand->reach);
    return overtaken ? REASON__PRIORITY : REASON__RESOURCES;
}

/* Lanes that only their age sets apart are listed alike, since listings break ties by id. */
static bool is_level_with(const struct lane *lane, const struct lane *other)
{
    for (int i = 0; i < KEY_SERIAL; i++)
        if (lane->key.of[i] != other->key.of[i])
            return false;
    return true;
}

static uint32_t find_priority(const struct lane *lane, const struct lane *before)
{
    if (!before)
        return lane->priority;
    uint32_t most = before->listed_priority - !is_level_with(lane, before);
    return GREATER(LESSER(lane->priority, most), 1);
}

static void prepare_listing(struct queue *queue)
{
    policy_follow_time(queue);
    if (queue->listed_as_of == queue->version &&
        (uint64_t)(queue->now_ms - queue->listed_ms) < LISTING_GOOD_MS)
        return;
    AUTO_FREE struct bitmap *unclaimed = bitmap_copy(queue->usable);
    AUTO_FREE int64_t *licences = xcalloc(queue->site->licence_count, sizeof *licences);
    struct ahead ahead = {unclaimed, licences};
    struct spot spot = {0};
    for (struct lane *before = NULL, *lane = NULL; (lane = lineup_next(&queue->lineup, &spot));
         before = lane) {
        lane->reason = find_reason(queue, lane, &ahead);
        lane->listed_priority = find_priority(lane, before);
    }
    queue->listed_as_of = queue->version;
    queue->listed_ms = queue->now_ms;
}

Reason queue_reason(struct queue *queue, const struct queue_entry *entry)
{
    prepare_listing(queue);
    const struct lane *lane = entry->lane;
    return lane->reason == REASON__RESOURCES && entry != lane->head ? REASON__PRIORITY
                                                                    : lane->reason;
}

uint32_t queue_listed_priority(struct queue *queue, const struct queue_entry *entry)
{
    prepare_listing(queue);
    return entry->lane->listed_priority;
}
