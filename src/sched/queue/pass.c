#include "sched/queue/pass.h"

#include <string.h>

#include "base/macros.h"
#include "base/time_units.h"
#include "sched/claims/steering.h"
#include "sched/claims/zones.h"
#include "sched/queue/charges.h"
#include "sched/queue/headroom.h"
#include "sched/queue/openings.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"
#include "sched/queue/round.h"
#include "sched/queue/work.h"

/* Past this many, a reservation goes only to a lane with nodes that no earlier one wants. */
enum {
    MOST_SHARED_RESERVATIONS = 16
};

static void reset(struct queue *queue)
{
    queue->pass.begun = queue->pass.finished = false;
    queue->pass.honoured = 0;
    queue->pass.number++;
    queue->room_version++;
}

void pass_abandon(struct queue *queue)
{
    struct round *round = &queue->round;
    if (queue_presses_on(queue) && !round->is_broken_off) {
        round->is_broken_off = round->is_stale = true;
        round->resume_at = queue->pass.cursor;
    }
    reset(queue);
}

void pass_restart(struct queue *queue)
{
    if (queue_presses_on(queue))
        queue->round.is_stale = true;
    else
        pass_abandon(queue);
}

void pass_start_over(struct queue *queue)
{
    if (!queue_presses_on(queue))
        plan_forget(queue, 0);
    pass_restart(queue);
}

static void begin(struct queue *queue)
{
    struct pass *pass = &queue->pass;
    pass->begun = true;
    pass->cursor = (struct key){{INT64_MIN}};
    pass->has_claim = pass->kept_headroom = false;
    pass->settled_rival_groups = pass->starved_rival_groups = 0;
    pass->wake_ms = queue->windows ? windows_next_change_ms(queue->windows, queue->now_ms) : 0;
    bitmap_clear(pass->covered);
    bitmap_clear(pass->closed);
    memset(pass->closed_licences, 0, queue->site->licence_count * sizeof *pass->closed_licences);
}

void pass_note_arrival(struct queue *queue, const struct lane *lane)
{
    struct pass *pass = &queue->pass;
    if (!pass->begun)
        return;
    bool is_passed = pass->finished || key_compare(&lane->key, &pass->cursor) < 0;
    if ((pass->has_claim && key_compare(&lane->key, &pass->last_claim) <= 0) ||
        (is_passed && queue_presses_on(queue))) {
        pass_restart(queue);
    } else if (is_passed) {
        pass->finished = false;
        pass->cursor = lane->key;
    }
}

void pass_note_departure(struct queue *queue, const struct lane *lane)
{
    for (size_t i = 0; i < queue->planned; i++)
        if (queue->reservations[i].lane == lane)
            plan_forget(queue, i);
    for (size_t i = 0; i < queue->pass.honoured; i++)
        if (queue->reservations[i].lane == lane)
            pass_abandon(queue);
    if (lane->claimed_in == queue->pass.number)
        pass_restart(queue);
}

void pass_note_less_due(struct queue *queue, const struct claimant *claimant)
{
    for (size_t i = 0; queue->pass.kept_headroom && i < queue->pass.honoured; i++)
        if (queue->reservations[i].lane->terms->claimant == claimant)
            pass_restart(queue);
}

static void note_claim(struct queue *queue, struct lane *lane)
{
    lane->claimed_in = queue->pass.number;
    queue->pass.last_claim = lane->key;
    queue->pass.has_claim = true;
}

static bool has_licences(struct queue *queue, const struct demand *demand)
{
    if (demand->licence_count == 0)
        return true;
    plan_work_out(queue);
    bitmap_clear(queue->allowed);
    const struct pool *view =
        plan_view(queue, queue->pool, demand, queue->now_ms, queue->pass.honoured);
    return place_licences(demand, view, queue->pass.closed_licences);
}

static void close_to_others(struct queue *queue, const struct demand *demand, bool licensed)
{
    for (size_t i = 0; i < demand->licence_count; i++)
        queue->pass.closed_licences[demand->licences[i].position] += demand->licences[i].count;
    if (licensed)
        bitmap_add(queue->pass.closed, demand->reach);
    queue->room_version++;
}

static bool may_reserve(struct queue *queue, const struct demand *demand)
{
    if (queue->pass.honoured < MOST_SHARED_RESERVATIONS)
        return true;
    bitmap_assign(queue->allowed, demand->reach);
    bitmap_remove(queue->allowed, queue->pass.covered);
    return !bitmap_is_empty(queue->allowed);
}

/* One that has waited too long for a limit is next in line for it, if it could ever be met. */
static void wait_for_counter(struct queue *queue, struct lane *lane, struct clearance clearance)
{
    const struct counter *counter = clearance.obstacle;
    const struct extent *extent = &charges_sketches(queue, lane)[clearance.choice].extent;
    if (counter->basis == COUNTER_BUDGET ||
        policy_overdue_ms(lane->head->since_ms) > queue->now_ms ||
        counter->awaited_in == queue->pass.number)
        return;
    int64_t cost = counter_cost(counter, extent, shape_demand(lane->shape)->time_limit_s);
    if (cost > counter->cap)
        return;
    charges_await(queue, clearance.obstacle, cost);
    note_claim(queue, lane);
}

/* Its start is bound to the window's end, so the rival group's own reservation is left for another.
 */
static void wait_for_window(struct queue *queue, struct lane *lane)
{
    struct rival_group *rival_group = lane->shape->rival_group;
    if (queue->policy == SITE_POLICY_FCFS || rival_group->passed_window_in == queue->pass.number ||
        queue->pass.honoured >= MOST_SHARED_RESERVATIONS)
        return;
    rival_group->passed_window_in = queue->pass.number;
    note_claim(queue, lane);
    plan_honour(queue, lane, false);
}

static bool needs_spent_licence(const struct queue *queue, const struct demand *demand)
{
    for (size_t i = 0; i < demand->licence_count; i++)
        if (queue->pool->licences[demand->licences[i].position] <= 0)
            return true;
    return false;
}

static void settle_rival_group(struct queue *queue, struct lane *lane, size_t choice)
{
    const struct demand *demand = lane_demand(queue, lane);
    bool licensed = has_licences(queue, demand);
    lane->shape->rival_group->settled_in = queue->pass.number;
    queue->pass.settled_rival_groups++;
    lane->shape->rival_group->is_starved = needs_spent_licence(queue, demand);
    queue->pass.starved_rival_groups += lane->shape->rival_group->is_starved;
    if (licensed && lane_stays_home(lane))
        return; /* its zone books room for it, as if there were no guests */
    note_claim(queue, lane);
    if (queue->policy == SITE_POLICY_FCFS)
        close_to_others(queue, demand, licensed);
    else if (may_reserve(queue, demand))
        plan_honour(queue, lane, !licensed);
    else
        return;
    bitmap_add(queue->pass.covered, demand->reach);
    if (lane->terms->charge_count > 0) {
        plan_work_out(queue); /* before its own claim stands in its way */
        charges_claim(queue, lane, choice);
    }
}

void pass_block(struct queue *queue, struct lane *lane)
{
    if (lane->shape->rival_group->settled_in == queue->pass.number ||
        lane->claimed_in == queue->pass.number || zones_bind(queue, lane))
        return;
    queue->work += WORK_TO_JUDGE_LANE;
    /* A job that waits for a node to be mended should not keep the sound ones idle meanwhile. */
    struct clearance clearance = charges_clear(queue, lane, true);
    if (!clearance.possible)
        return;
    if (clearance.obstacle)
        wait_for_counter(queue, lane, clearance);
    else if (plan_is_shut_out(queue, lane))
        wait_for_window(queue, lane);
    else if (!eviction_risk_narrow(queue, lane, NULL)) /* it might reserve what it won't take */
        settle_rival_group(queue, lane, clearance.choice);
}

/* Notes what could undo it. */
static void note_refusal(struct queue *queue, const struct lane *lane, bool narrowed)
{
    queue->pass.kept_headroom |= narrowed;
    if (lane_demand(queue, lane)->relaxed)
        queue->pass.wake_ms = sooner_ms(queue->pass.wake_ms, lane_patience_ms(queue, lane));
}

/* The tests that are cheap, with the reservations worked out only if they could matter. */
static bool passes_screen(struct queue *queue, const struct slot *slot, bool *narrowed)
{
    do {
        if (!openings_might_meet(queue, slot->rival_group->reach_group, &slot->need) ||
            slot->lane->shape->failed_as_of == queue->room_version)
            return false;
        if (!openings_might_seat(queue, slot, narrowed)) {
            note_refusal(queue, slot->lane, *narrowed);
            return false;
        }
    } while (plan_work_out(queue));
    return true;
}

/* On queue->allowed. */
static bool seat_now(struct queue *queue, const struct lane *lane, struct seating *seating)
{
    const struct demand *demand = lane_demand(queue, lane);
    const struct pool *view =
        plan_view(queue, queue->pool, demand, queue->now_ms, queue->pass.honoured);
    if (!place_licences(demand, view, queue->pass.closed_licences) ||
        !charges_place(queue, lane, view, queue->allowed, seating))
        return false;
    steering_improve(queue, lane, view, queue->allowed, seating);
    return true;
}

static bool fits_now(struct queue *queue, const struct slot *slot, struct seating *seating)
{
    struct lane *lane = slot->lane;
    const struct demand *demand = lane_demand(queue, lane);
    queue->work += WORK_TO_JUDGE_LANE;
    if (zones_bind(queue, lane) ||
        (lane->terms->charge_count > 0 && !charges_might_pass(queue, lane)) ||
        !place_licences(demand, queue->pool, queue->pass.closed_licences))
        return false;
    /* With nothing blocked ahead the job is likely to fit, and a survey would be wasted. */
    bool narrowed = false;
    if (!queue->pass.has_claim)
        openings_allow(queue);
    else if (!passes_screen(queue, slot, &narrowed))
        return false;
    bool is_wary = eviction_risk_narrow(queue, lane, queue->allowed) > 0;
    if (bitmap_overlaps(queue->allowed, demand->reach) && seat_now(queue, lane, seating))
        return true;
    note_refusal(queue, lane, narrowed);
    if (is_wary)
        queue->pass.wake_ms =
            sooner_ms(queue->pass.wake_ms, queue->now_ms + EVICTION_RISK_RECHECK_MS);
    if (!demand->relaxed && lane->terms->charge_count == 0 && !narrowed && !is_wary)
        lane->shape->failed_as_of = queue->room_version;
    return false;
}

static bool is_hopeless(struct queue *queue, struct block *block)
{
    if (queue->pass.settled_rival_groups < queue->waiting_rival_groups)
        return false;
    openings_survey(queue, NULL);
    return !offer_might_meet(&queue->offer, block_least(block));
}

static bool is_passed_over(struct queue *queue, const struct slot *slot)
{
    if (slot->rival_group->settled_in == queue->pass.number &&
        (slot->rival_group->is_starved ||
         !openings_might_meet(queue, slot->rival_group->reach_group, &slot->need)))
        return true;
    /* One that has its claim already comes up again after an arrival just behind it. */
    return slot->lane->claimed_in == queue->pass.number;
}

/* Gives the lane that fits, or else the one before which the slice ran out, or NULL. */
static struct lane *search_block(struct queue *queue, const struct block *block, size_t from,
                                 struct seating *seating)
{
    for (const struct slot *slot = block->slots + from; slot < block->slots + block->count;
         slot++) {
        queue->work += WORK_TO_GLANCE_AT_LANE;
        if (is_passed_over(queue, slot))
            continue;
        if (queue_is_interrupted(queue))
            return slot->lane;
        queue->pass.depth++;
        if (fits_now(queue, slot, seating))
            return slot->lane;
        pass_block(queue, slot->lane);
        /* Left until they matter, they would all be worked out in one slice. */
        if (queue->round.is_long || plan_is_dear(queue))
            plan_work_out(queue);
        round_count_work(queue);
    }
    return NULL;
}

static bool has_opening(struct queue *queue)
{
    openings_allow(queue);
    return !bitmap_is_empty(queue->allowed);
}

static bool all_are_starved(const struct queue *queue)
{
    return queue->pass.starved_rival_groups >= queue->waiting_rival_groups;
}

/* As search_block. */
static struct lane *search(struct queue *queue, struct seating *seating)
{
    struct spot spot = lane_order_seek(&queue->lane_order, &queue->pass.cursor);
    for (uint64_t open_as_of = 0; spot.block < queue->lane_order.count;
         spot.block++, spot.slot = 0) {
        if (all_are_starved(queue) || (open_as_of != queue->room_version && !has_opening(queue)))
            return NULL;
        open_as_of = queue->room_version;
        struct block *block = queue->lane_order.blocks[spot.block];
        struct lane *lane =
            is_hopeless(queue, block) ? NULL : search_block(queue, block, spot.slot, seating);
        if (lane)
            return lane;
        if (!round_count_work(queue) && spot.block + 1 < queue->lane_order.count)
            return queue->lane_order.blocks[spot.block + 1]->slots[0].lane;
    }
    return NULL;
}

static void finish(struct queue *queue)
{
    struct queue_counts *counts = &queue->counts;
    queue->pass.finished = true;
    counts->passes++;
    counts->depth_sum += queue->pass.depth;
    counts->last_depth = queue->pass.depth;
    counts->most_depth = GREATER(counts->most_depth, queue->pass.depth);
    queue->pass.depth = 0;
}

static bool is_woken(const struct queue *queue)
{
    return queue->pass.begun && queue->pass.wake_ms && queue->pass.wake_ms <= queue->now_ms;
}

/* Begins a pass, and takes every lane before `key` to be blocked. */
static void skip_to(struct queue *queue, const struct key *key)
{
    begin(queue);
    struct spot end = lane_order_seek(&queue->lane_order, key);
    const struct slot *last = lane_order_next_slot(&queue->lane_order, &end);
    struct spot spot = {0};
    for (const struct slot *ahead = NULL;
         (ahead = lane_order_next_slot(&queue->lane_order, &spot)) != last;)
        if (ahead->rival_group->settled_in != queue->pass.number)
            pass_block(queue, ahead->lane);
    plan_work_out(queue);
    queue->pass.cursor = *key;
}

static void resume(struct queue *queue)
{
    queue->room_version++;
    skip_to(queue, &queue->round.resume_at);
    queue->round.is_broken_off = false;
    round_count_overhead(queue);
}

struct queue_entry *queue_next(struct queue *queue, const struct bitmap *kept_back,
                               struct seating *seating)
{
    if (!round_go_on(queue))
        return NULL;
    if (!queue_presses_on(queue) &&
        (is_woken(queue) || !bitmap_equals(kept_back, queue->kept_back))) {
        bitmap_assign(queue->kept_back, kept_back);
        pass_restart(queue);
    }
    if (queue->round.is_broken_off)
        resume(queue);
    else if (!queue->pass.begun)
        begin(queue);
    struct lane *lane = queue->pass.finished ? NULL : search(queue, seating);
    if (!lane) {
        if (!queue->pass.finished)
            finish(queue);
        round_close(queue);
        return NULL;
    }
    queue->pass.cursor = lane->key;
    if (queue_is_interrupted(queue))
        return NULL;
    round_count_starts(queue, 1);
    queue->counts.started++;
    if (queue->pass.honoured > 0) {
        queue->counts.backfilled++;
        queue->counts.last_backfill_ms = queue->now_ms;
    }
    policy_note_start(queue, lane, seating);
    steering_note_start(queue, lane, seating);
    return lane->head;
}

void pass_rehearse(struct queue *queue, const struct lane *lane)
{
    policy_follow_time(queue);
    pass_abandon(queue);
    skip_to(queue, &lane->key);
}

void pass_end_rehearsal(struct queue *queue)
{
    reset(queue);
}

bool queue_wants_standings(const struct queue *queue)
{
    return queue->policy == SITE_POLICY_DEFAULT && queue->contenders->len > 0 &&
           !queue->round.is_long && !queue_is_resting(queue) &&
           (!queue->pass.finished || is_woken(queue)) &&
           (bitmap_overlaps(queue->usable, queue->pool->roomy) ||
            (queue->zones && queue->zones->stirred.length > 0));
}

int64_t queue_next_wake_ms(const struct queue *queue)
{
    if (queue_is_resting(queue))
        return round_rested_ms(queue);
    if (queue->contenders->len == 0)
        return zones_next_wake_ms(queue);
    return sooner_ms(sooner_ms(queue->reorder_ms, queue->pass.wake_ms), zones_next_wake_ms(queue));
}
