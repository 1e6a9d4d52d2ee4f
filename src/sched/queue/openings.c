#include "sched/queue/openings.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "sched/claims/zones.h"
#include "sched/queue/closeness.h"
#include "sched/queue/headroom.h"
#include "sched/queue/plan.h"
#include "sched/queue/work.h"

enum {
    FEW_OPENINGS = 128 /* are not worth sifting for the placement that follows */
};

void openings_allow(struct queue *queue)
{
    bitmap_assign(queue->allowed, queue->usable);
    bitmap_keep(queue->allowed, queue->pool->roomy);
    bitmap_remove(queue->allowed, queue->kept_back);
    bitmap_remove(queue->allowed, queue->pass.closed);
    bitmap_remove(queue->allowed, queue->round.withheld);
}

static struct opening *opening_at(const struct queue *queue, size_t node)
{
    return &queue->openings[queue->opening_of[node]];
}

static void reserve(struct opening *opening, int64_t from_ms, struct amount spare)
{
    if (opening->reserved_ms && opening->reserved_ms <= from_ms)
        return;
    opening->reserved_ms = from_ms;
    opening->spare = amount_lesser(opening->now, spare);
}

static void note_reservation(struct queue *queue, const struct reservation *reservation)
{
    if (!reservation->start_ms || reservation->end_ms <= queue->now_ms)
        return;
    for (size_t i = 0; i < reservation->seating.count; i++) {
        size_t node = reservation->seating.seats[i].node;
        if (bitmap_has(queue->open, node))
            reserve(opening_at(queue, node), reservation->start_ms, reservation->spare[i]);
    }
}

/* As a guest finds it. Its owners have been offered the rest at their review. */
static void note_node_claim(struct queue *queue, size_t node)
{
    struct opening *opening = opening_at(queue, node);
    const struct node_claim *node_claim = &queue->zones->node_claims[node];
    opening->now = opening->spare = queue_unclaimed(queue, node);
    if (node_claim->booked_for && node_claim->booked_ms < FOREVER_MS)
        reserve(opening, node_claim->booked_ms, node_claim->spare_for_guests);
}

/* Into queue->positions. */
static size_t list_among(struct queue *queue, const struct bitmap *nodes)
{
    size_t count = bitmap_list_common(nodes, queue->open, queue->open, queue->positions);
    queue->work += WORK_TO_JUDGE_LANE + (int64_t)count * WORK_TO_GLANCE_AT_NODE;
    return count;
}

static void list_openings(struct queue *queue)
{
    openings_allow(queue);
    bitmap_assign(queue->open, queue->allowed);
    size_t count = list_among(queue, queue->open);
    for (uint32_t i = 0; i < count; i++) {
        size_t node = queue->positions[i];
        struct amount room = queue->pool->free[node];
        queue->opening_of[node] = i;
        queue->openings[i] = (struct opening){room, room};
        if (queue->round.is_long && zones_encumber(queue, node))
            note_node_claim(queue, node);
    }
    queue->work += (int64_t)count * WORK_TO_JUDGE_NODE;
    for (size_t i = 0; i < LESSER(queue->planned, queue->pass.honoured); i++)
        note_reservation(queue, &queue->reservations[i]);
}

static struct offer sum_up(struct queue *queue, const struct bitmap *nodes)
{
    struct supply brief = {0};
    struct supply lasting = {0};
    int64_t latest_ms = queue->now_ms;
    size_t count = list_among(queue, nodes);
    for (size_t i = 0; i < count; i++) {
        const struct opening *opening = opening_at(queue, queue->positions[i]);
        supply_add_node(&brief, &opening->now);
        supply_add_node(&lasting, &opening->spare);
        latest_ms = GREATER(latest_ms, opening->reserved_ms);
    }
    queue->work += (int64_t)count * WORK_TO_JUDGE_NODE;
    return (struct offer){supply_as_offer(brief, need_clamp((latest_ms - queue->now_ms) / 1000)),
                          supply_as_offer(lasting, INT32_MAX), queue->room_version};
}

void openings_survey(struct queue *queue, struct reach_group *reach_group)
{
    if (queue->offer.as_of != queue->room_version) {
        list_openings(queue);
        queue->offer = sum_up(queue, queue->open);
    }
    if (reach_group && reach_group->offer.as_of != queue->room_version) {
        reach_group->offer = sum_up(queue, reach_group->mould->demand->reach);
        reach_group->miss_count = 0;
    }
}

void openings_take(struct queue *queue, const struct seat *seat)
{
    if (queue->offer.as_of != queue->room_version || !bitmap_has(queue->open, seat->node))
        return;
    struct opening *opening = opening_at(queue, seat->node);
    opening->now = amount_lesser(opening->now, queue->pool->free[seat->node]);
    opening->spare = amount_lesser(opening->spare, opening->now);
}

/* Room only shrinks while an offer stands, so what needs no less than a miss will miss too. The
 * misses that serve most move to the front. */
static bool is_known_miss(struct reach_group *reach_group, const struct need *need)
{
    for (size_t i = 0; i < reach_group->miss_count; i++) {
        if (!need_is_within(&reach_group->misses[i], need))
            continue;
        struct need found = reach_group->misses[i];
        reach_group->misses[i] = reach_group->misses[i / 2];
        reach_group->misses[i / 2] = found;
        return true;
    }
    return false;
}

static void note_miss(struct reach_group *reach_group, const struct need *need)
{
    if (!reach_group->misses)
        reach_group->misses = xrealloc(NULL, MOST_MISSES, sizeof *reach_group->misses);
    size_t kept = 0;
    for (size_t i = 0; i < reach_group->miss_count; i++)
        if (!need_is_within(need, &reach_group->misses[i]))
            reach_group->misses[kept++] = reach_group->misses[i];
    reach_group->miss_count = LESSER(kept + 1, MOST_MISSES);
    reach_group->misses[reach_group->miss_count - 1] = *need;
}

bool openings_might_meet(struct queue *queue, struct reach_group *reach_group,
                         const struct need *need)
{
    if (reach_group->offer.as_of != queue->room_version)
        openings_survey(queue, reach_group);
    return offer_might_meet(&reach_group->offer, need) && !is_known_miss(reach_group, need);
}

/* What the allowed openings could do for one job. */
struct look {
    struct yield yield;
    int64_t most_cpus; /* on one node */
    struct closeness closeness;
    bool time_matters; /* some would do more for a shorter one */
    size_t count;      /* those that could have a part in it, which are in queue->positions */
};

static bool is_enough(const struct look *look, const struct mould *mould)
{
    return yield_is_enough(&look->yield, mould) &&
           look->most_cpus >= mould->need.of[NEED_NODE_CPUS];
}

static void look_at(struct queue *queue, const struct mould *mould, size_t count, struct look *look)
{
    int64_t end_ms = holding_end_ms(queue->now_ms, mould->demand->time_limit_s);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = queue->positions[i];
        const struct opening *opening = opening_at(queue, node);
        struct yield yield = yield_of_room(mould, &opening->now);
        if (yield.nodes && opening->reserved_ms && end_ms > opening->reserved_ms) {
            yield = yield_of_room(mould, &opening->spare);
            look->time_matters = true;
        }
        if (!yield.nodes)
            continue;
        yield_add(&look->yield, yield, 1);
        look->most_cpus = GREATER(look->most_cpus, yield.cpus);
        closeness_add(&look->closeness, node, yield.cpus);
        queue->positions[look->count++] = node;
    }
}

/* Whether that took any node. */
static bool keep_clear_of_windows(struct queue *queue, const struct slot *slot)
{
    if (!queue->windows || !slot->need.of[NEED_CLEAR_OF_WINDOWS] ||
        windows_take_cpus(queue->windows))
        return false;
    size_t before = bitmap_count(queue->allowed);
    struct window_query query =
        plan_window_query(queue, shape_demand(slot->lane->shape), queue->now_ms);
    windows_narrow(queue->windows, &query, queue->allowed, queue->view);
    return bitmap_count(queue->allowed) < before;
}

static void allow_only_useful(struct queue *queue, const struct look *look)
{
    bitmap_clear(queue->allowed);
    for (size_t i = 0; i < look->count; i++)
        bitmap_set(queue->allowed, queue->positions[i], true);
}

bool openings_might_seat(struct queue *queue, const struct slot *slot, bool *narrowed)
{
    const struct lane *lane = slot->lane;
    const struct mould *mould = lane->shape->mould;
    const struct demand *demand = lane_demand(queue, lane);
    struct reach_group *reach_group = slot->rival_group->reach_group;
    struct need need = slot->need;
    size_t most_islands = closeness_most_islands(demand);
    need.of[NEED_CLOSENESS] = most_islands ? INT32_MAX - (int32_t)most_islands : 0;
    if (most_islands && is_known_miss(reach_group, &need))
        return false;

    openings_allow(queue);
    *narrowed = headroom_narrow(queue, lane, LESSER(queue->planned, queue->pass.honoured));
    bitmap_keep(queue->allowed, demand->reach);
    bool meets_window = keep_clear_of_windows(queue, slot);
    AUTO_CLOSENESS struct closeness closeness = closeness_new(queue->site, demand);
    struct look look = {.closeness = closeness, .time_matters = *narrowed || meets_window};
    size_t count = list_among(queue, queue->allowed);
    look_at(queue, mould, count, &look);
    bool is_enough_in_all = is_enough(&look, mould);
    if (is_enough_in_all && closeness_is_enough(&closeness, mould)) {
        if (count > FEW_OPENINGS && demand->kind == DEMAND_PLAIN)
            allow_only_useful(queue, &look);
        return true;
    }
    need.of[NEED_SECONDS] *= look.time_matters;
    need.of[NEED_CLEAR_OF_WINDOWS] *= meets_window;
    need.of[NEED_EXCESS] *= *narrowed;
    need.of[NEED_CLOSENESS] *= is_enough_in_all;
    note_miss(reach_group, &need);
    return false;
}
