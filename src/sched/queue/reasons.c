/* The reason and the priority that listings show for an entry. One walk down the lane order serves
 * a whole listing; causes.c has the full account of one entry. */
#include "base/alloc.h"
#include "sched/queue/causes.h"
#include "sched/queue/charges.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"

/* Counters run down and windows draw near, so what is listed is good for only this long. */
enum {
    LISTING_GOOD_MS = 1000,
    /* That of a large queue serves whatever changes, and for that long for each so many lanes. */
    LANES_A_LISTING_PERIOD = 50000,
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

/* One that no other lane has a part in; REASON__NO_REASON if there is none. */
static Reason find_own_reason(struct queue *queue, const struct lane *lane)
{
    const struct demand *demand = lane_demand(queue, lane);
    struct clearance clearance = charges_clear(queue, lane, false);
    if (!clearance.possible)
        return lacks_only_mounts(queue, demand) ? REASON__MOUNT_UNAVAILABLE
                                                : REASON__NODES_UNAVAILABLE;
    if (clearance.obstacle)
        return clearance.obstacle->name.reason;
    return plan_is_shut_out(queue, lane) ? window_reason(queue, demand) : REASON__NO_REASON;
}

static Reason find_reason(struct queue *queue, const struct lane *lane, struct ahead *ahead)
{
    const struct demand *demand = lane_demand(queue, lane);
    Reason own = find_own_reason(queue, lane);
    if (own != REASON__NO_REASON)
        return own;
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

static bool is_listed(const struct queue *queue)
{
    uint64_t age_ms = (uint64_t)(queue->now_ms - queue->listed_ms);
    if (!queue_is_large(queue))
        return queue->listed_as_of == queue->version && age_ms < LISTING_GOOD_MS;
    uint64_t periods = 1 + g_hash_table_size(queue->lanes) / LANES_A_LISTING_PERIOD;
    return age_ms < periods * LISTING_GOOD_MS;
}

/* If so, it has no effect on those behind it, and its reason can wait until it is asked for. */
static bool is_overtaken(struct queue *queue, const struct rival_group *rival_group,
                         const struct ahead *ahead)
{
    struct reach_group *reach_group = rival_group->reach_group;
    if (reach_group->overtaken_in != queue->listings &&
        !bitmap_overlaps(ahead->unclaimed, reach_group->mould->demand->reach))
        reach_group->overtaken_in = queue->listings;
    return reach_group->overtaken_in == queue->listings &&
           rival_group->mould->demand->licence_count == 0;
}

static void prepare_listing(struct queue *queue)
{
    policy_follow_time(queue);
    if (is_listed(queue))
        return;
    queue->listings++;
    AUTO_FREE struct bitmap *unclaimed = bitmap_copy(queue->usable);
    AUTO_FREE int64_t *licences = xcalloc(queue->site->licence_count, sizeof *licences);
    struct ahead ahead = {unclaimed, licences};
    struct spot spot = {0};
    const struct lane *before = NULL;
    for (const struct slot *slot = NULL;
         (slot = lane_order_next_slot(&queue->lane_order, &spot));) {
        struct lane *lane = slot->lane;
        lane->listed_priority = find_priority(lane, before);
        before = lane;
        if (is_overtaken(queue, slot->rival_group, &ahead))
            continue;
        lane->reason = find_reason(queue, lane, &ahead);
        lane->reason_as_of = queue->listings;
    }
    queue->last_priority = before ? before->listed_priority : UINT32_MAX;
    queue->listed_as_of = queue->version;
    queue->listed_ms = queue->now_ms;
}

/* For a lane that the listing passed over, or that has come since. */
static Reason find_reason_alone(struct queue *queue, const struct lane *lane)
{
    Reason own = find_own_reason(queue, lane);
    if (own != REASON__NO_REASON)
        return own;
    if (!place_licences(lane_demand(queue, lane), queue->pool, NULL))
        return REASON__LICENCES;
    return lane->claim.start_ms ? REASON__RESOURCES : REASON__PRIORITY;
}

Reason queue_reason(struct queue *queue, const struct queue_entry *entry)
{
    prepare_listing(queue);
    struct lane *lane = entry->lane;
    if (lane->reason_as_of != queue->listings) {
        lane->reason_as_of = queue->listings;
        lane->reason = find_reason_alone(queue, lane);
    }
    return lane->reason == REASON__RESOURCES && entry != lane->head ? REASON__PRIORITY
                                                                    : lane->reason;
}

/* One that has come since the listing is level with the next that has not. */
uint32_t queue_listed_priority(struct queue *queue, const struct queue_entry *entry)
{
    prepare_listing(queue);
    struct lane *lane = entry->lane;
    if (lane->listed_priority)
        return lane->listed_priority;
    struct spot first = lane_order_seek(&queue->lane_order, &lane->key);
    struct spot spot = first;
    const struct lane *next = lane;
    while (next && !next->listed_priority)
        next = lane_order_next(&queue->lane_order, &spot);
    uint32_t most = next ? next->listed_priority : queue->last_priority;
    /* All of the run at once, or listing a burst of new lanes would take its square. */
    for (struct lane *new = NULL; (new = lane_order_next(&queue->lane_order, &first)) != next;)
        new->listed_priority = GREATER(LESSER(new->priority, most), 1);
    return lane->listed_priority;
}
