#include "sched/queue/causes.h"

#include "base/alloc.h"
#include "sched/claims/eviction_risk.h"
#include "sched/claims/zones.h"
#include "sched/queue/charges.h"
#include "sched/queue/headroom.h"
#include "sched/queue/pass.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"

enum {
    MOST_RIVALS_COUNTED = 20000 /* one by one; the rest are estimated */
};

struct inquiry {
    struct queue *queue;
    const struct queue_entry *entry;
    struct lane *lane;
    const struct demand *demand;
    struct bitmap *nodes; /* those in service that it could use */
    struct causes found;
    size_t visits; /* that are left for counting rivals */
};

static void add(struct inquiry *inquiry, struct cause cause)
{
    struct causes *found = &inquiry->found;
    found->items = xgrow(found->items, found->count, sizeof *found->items);
    found->items[found->count++] = cause;
}

static void find_counters(struct inquiry *inquiry, size_t choice)
{
    struct queue *queue = inquiry->queue;
    const struct terms *terms = inquiry->lane->terms;
    const struct extent *extent = &charges_sketches(queue, inquiry->lane)[choice].extent;
    for (size_t i = 0; i < terms->charge_count; i++) {
        const struct counter *counter = terms->charges[i].counter;
        int64_t cost = counter_cost(counter, extent, inquiry->demand->time_limit_s);
        int64_t room_ms = counter_room_ms(counter, cost, queue->now_ms);
        if (room_ms != queue->now_ms &&
            charge_applies(&terms->charges[i], inquiry->demand->choices[choice].partition))
            add(inquiry, (struct cause){CAUSE_COUNTER, .counter = counter,
                                        .partition = terms->charges[i].partition, .needed = cost,
                                        .used = counter_use(counter, queue->now_ms),
                                        .total = counter->cap, .until_ms = room_ms});
    }
}

static void find_licences(struct inquiry *inquiry)
{
    const struct queue *queue = inquiry->queue;
    for (size_t i = 0; i < inquiry->demand->licence_count; i++) {
        const struct demand_licence *wanted = &inquiry->demand->licences[i];
        int64_t free = GREATER(queue->pool->licences[wanted->position], 0);
        if (free < wanted->count)
            add(inquiry,
                (struct cause){CAUSE_LICENCE, .licence = wanted->position, .needed = wanted->count,
                               .free = free, .total = queue->empty->licences[wanted->position]});
    }
}

static void sum_up(const struct inquiry *inquiry, const struct pool *pool, int64_t *sums)
{
    const struct demand *demand = inquiry->demand;
    BITMAP_FOR_EACH (node, inquiry->nodes) {
        const struct amount *room = &pool->free[node];
        sums[SHORT_OF_CPUS] += GREATER(room->cpus, 0);
        sums[SHORT_OF_MEMORY_MIB] += GREATER(room->memory_mib, 0);
        sums[SHORT_OF_GPUS] += (int64_t)gpu_set_count(room->gpus);
        sums[SHORT_OF_TMP_MIB] += GREATER(room->tmp_mib, 0);
        bool has_room = false;
        for (size_t i = 0; i < demand->choice_count && !has_room; i++)
            has_room = bitmap_has(demand->choices[i].nodes, node) &&
                       place_capacity(demand, demand->choices[i].partition, pool, node) > 0;
        sums[SHORT_OF_NODES] += has_room;
    }
}

/* If there is enough of everything in all, it is too scattered, which is a shortage of nodes. */
static void find_shortages(struct inquiry *inquiry)
{
    const struct need *need = &inquiry->lane->shape->mould->need;
    const int64_t needed[] = {
        [SHORT_OF_CPUS] = need->of[NEED_CPUS],
        [SHORT_OF_MEMORY_MIB] = need->of[NEED_MEMORY_MIB],
        [SHORT_OF_GPUS] = need->of[NEED_GPUS],
        [SHORT_OF_TMP_MIB] = inquiry->demand->tmp_mib * inquiry->demand->min_nodes,
        [SHORT_OF_NODES] = need->of[NEED_NODES],
    };
    int64_t free[COUNT_OF(needed)] = {0};
    int64_t total[COUNT_OF(needed)] = {0};
    sum_up(inquiry, inquiry->queue->pool, free);
    sum_up(inquiry, inquiry->queue->empty, total);
    size_t count_before = inquiry->found.count;
    for (enum shortage i = 0; i < COUNT_OF(needed); i++)
        if (i == SHORT_OF_NODES ? inquiry->found.count == count_before : free[i] < needed[i])
            add(inquiry, (struct cause){CAUSE_SHORTAGE, i, .needed = needed[i], .free = free[i],
                                        .total = total[i]});
}

/* On the nodes in service, within the windows and the first `count` reservations. */
static bool fits(const struct inquiry *inquiry, const struct demand *demand, size_t count)
{
    struct queue *queue = inquiry->queue;
    bitmap_assign(queue->allowed, queue->usable);
    headroom_narrow(queue, inquiry->lane, count);
    const struct pool *view = plan_view(queue, queue->pool, demand, queue->now_ms, count);
    return place_licences(demand, view, NULL) && place(demand, view, queue->allowed, NULL);
}

static void find_window(struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    struct window_query query = plan_window_query(queue, inquiry->demand, queue->now_ms);
    struct cause cause = {CAUSE_WINDOW, .window.name = inquiry->demand->window};
    if (queue->windows)
        windows_find_obstacle(queue->windows, &query, inquiry->nodes, &cause.window);
    if (cause.window.name)
        add(inquiry, cause);
}

static void find_what_is_kept(struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    for (size_t i = 0; i < queue->pass.honoured; i++) {
        const struct reservation *reservation = &queue->reservations[i];
        if (fits(inquiry, inquiry->demand, i + 1))
            continue;
        size_t others = reservation->lane->terms->claimant->waiting - 1;
        add(inquiry, (struct cause){CAUSE_RESERVED, .job = reservation->lane->head->id,
                                    .needed = headroom_applies(queue, reservation, inquiry->lane)
                                                  ? (int64_t)others
                                                  : 0,
                                    .until_ms = reservation->start_ms});
        return;
    }
    bitmap_assign(queue->allowed, queue->usable);
    bitmap_remove(queue->allowed, queue->kept_back);
    if (!place(inquiry->demand, queue->pool, queue->allowed, NULL))
        add(inquiry, (struct cause){CAUSE_RESUMING});
}

/* For a job that has room on some nodes. */
static bool find_claim(struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    if (!zones_keep_something(queue, inquiry->demand))
        return false;
    pool_assign(queue->view, queue->pool);
    zones_narrow(queue, inquiry->demand, queue->now_ms, queue->view);
    if (place(inquiry->demand, queue->view, queue->usable, NULL))
        return false;
    BITMAP_FOR_EACH (node, inquiry->nodes) {
        const struct node_claim *node_claim = &queue->zones->node_claims[node];
        if (amount_covers(queue->view->free[node], queue->pool->free[node]) ||
            !(node_claim->claimed_id || node_claim->booked_for))
            continue;
        add(inquiry,
            (struct cause){CAUSE_CLAIMED,
                           .job = node_claim->claimed_id ? node_claim->claimed_id
                                                         : node_claim->booked_id,
                           .until_ms = node_claim->claimed_id ? 0 : node_claim->booked_ms});
        return true;
    }
    return false;
}

/* For a job that has room on some nodes. */
static void find_eviction_risk(struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    AUTO_FREE struct bitmap *safe = bitmap_copy(queue->usable);
    int64_t stay_s = eviction_risk_narrow(queue, inquiry->lane, safe);
    if (!stay_s)
        return;
    bitmap_assign(queue->allowed, queue->usable);
    const struct pool *view =
        plan_view(queue, queue->pool, inquiry->demand, queue->now_ms, queue->pass.honoured);
    if (!place(inquiry->demand, view, safe, NULL))
        add(inquiry, (struct cause){CAUSE_WARY, .needed = (int64_t)policy_size_s(inquiry->lane),
                                    .total = stay_s});
}

static void find_lack_of_room(struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    const struct demand *demand = inquiry->demand;
    bool has_room = place(demand, queue->pool, queue->usable, NULL);
    if (has_room && find_claim(inquiry))
        return;
    bool licensed = place_licences(demand, queue->pool, NULL);
    bool fits_windows = has_room && fits(inquiry, demand, 0);
    bool has_far_room =
        !has_room && demand->relaxed && place(demand->relaxed, queue->pool, queue->usable, NULL);
    bool is_closed =
        licensed && (has_room ? !fits_windows : has_far_room && !fits(inquiry, demand->relaxed, 0));
    if (plan_is_shut_out(queue, inquiry->lane) || is_closed)
        find_window(inquiry);
    if (fits_windows)
        find_eviction_risk(inquiry);
    if (fits_windows)
        find_what_is_kept(inquiry);
    else if (has_far_room && !is_closed)
        add(inquiry,
            (struct cause){CAUSE_ISLAND, .until_ms = lane_patience_ms(queue, inquiry->lane)});
    else if (!has_room && !has_far_room)
        find_shortages(inquiry);
}

/* Those behind a lane's head are as well placed as it is, but for their age. */
static size_t count_ahead_in(struct inquiry *inquiry, const struct lane *lane)
{
    struct key key = lane->key;
    key.of[KEY_SERIAL] = key.of[KEY_TASK] = INT64_MAX;
    if (key_compare(&key, &inquiry->lane->key) < 0)
        return lane->length;
    return lane_count_before(lane, inquiry->entry, &inquiry->visits);
}

static void find_lead(const struct lane *first, const struct lane *own, struct cause *cause)
{
    static const enum lead leads[KEY_PARTS] = {
        [KEY_TIER] = LEAD_BY_TIER,     [KEY_RAISED] = LEAD_BY_PRIORITY,
        [KEY_PUNCTUAL] = LEAD_BY_WAIT, [KEY_LOWERED] = LEAD_BY_PRIORITY,
        [KEY_RUNG] = LEAD_BY_SIZE,     [KEY_WEIGHT] = LEAD_BY_SIZE,
        [KEY_EXCESS] = LEAD_BY_SHARE,  [KEY_RANK] = LEAD_BY_SHARE,
    };
    int part = 0;
    while (part + 1 < KEY_PARTS && first->key.of[part] == own->key.of[part])
        part++;
    cause->job = first->head->id;
    cause->lead = leads[part];
    if (cause->lead == LEAD_BY_SIZE && first->key.of[KEY_RUNG] == RUNG_PROMOTED)
        cause->lead = LEAD_BY_WAIT;
    else if (part == KEY_RUNG && own->key.of[KEY_RUNG] == RUNG_OVER_SHARE)
        cause->lead = LEAD_BY_SHARE;
    if (cause->lead == LEAD_BY_PRIORITY) {
        cause->used = first->priority;
        cause->total = own->priority;
    } else if (cause->lead == LEAD_BY_SIZE) {
        cause->used = policy_predict_s(first);
        cause->total = policy_predict_s(own);
    }
}

static void find_rivals(struct inquiry *inquiry)
{
    const struct lane *own = inquiry->lane;
    struct cause ahead = {CAUSE_AHEAD};
    bool demoted = false;
    size_t own_jobs = lane_count_before(own, inquiry->entry, &inquiry->visits);
    bool stays_home = lane_stays_home(own);
    struct spot spot = {0};
    for (const struct slot *slot = NULL;
         (slot = lane_order_next_slot(&inquiry->queue->lane_order, &spot))->lane != own;) {
        const struct lane *lane = slot->lane;
        const struct demand *other = slot->rival_group->mould->demand;
        const struct bitmap *wanted = stays_home ? other->home : other->reach;
        if (!wanted || !bitmap_overlaps(wanted, inquiry->demand->reach))
            continue;
        if (!ahead.job)
            find_lead(lane, own, &ahead);
        ahead.needed += (int64_t)count_ahead_in(inquiry, lane);
        demoted |= own->key.of[KEY_RUNG] == RUNG_OVER_SHARE &&
                   (lane->key.of[KEY_RUNG] != RUNG_OVER_SHARE ||
                    lane->key.of[KEY_RANK] < own->key.of[KEY_RANK]);
    }
    if (ahead.needed > 0)
        add(inquiry, ahead);
    if (inquiry->entry != own->head)
        add(inquiry,
            (struct cause){CAUSE_OWN_JOBS, .job = own->head->id, .needed = (int64_t)own_jobs});
    if (demoted)
        add(inquiry, (struct cause){CAUSE_OVER_SHARE});
}

static int64_t find_own_reservation(const struct inquiry *inquiry)
{
    struct queue *queue = inquiry->queue;
    size_t position = queue->pass.honoured;
    pass_block(queue, inquiry->lane);
    plan_work_out(queue);
    bool reserved = queue->pass.honoured > position && inquiry->entry == inquiry->lane->head;
    return reserved ? queue->reservations[position].start_ms : 0;
}

struct causes causes_find(struct queue *queue, const struct queue_entry *entry)
{
    struct lane *lane = entry->lane;
    if (lane->claim.start_ms && (entry == lane->head || !lane->is_outrun)) {
        struct inquiry claimant = {0};
        add(&claimant, (struct cause){CAUSE_EVICTING, .job = lane->claim.last_id,
                                      .needed = (int64_t)lane->claim.victims,
                                      .until_ms = lane->claim.start_ms});
        return claimant.found;
    }
    pass_rehearse(queue, lane);
    AUTO_FREE struct bitmap *nodes = bitmap_copy(queue->usable);
    struct inquiry inquiry = {
        queue, entry, lane, lane_demand(queue, lane), nodes, .visits = MOST_RIVALS_COUNTED};
    bitmap_keep(nodes, inquiry.demand->reach);
    pool_keep_mounted(queue->pool, inquiry.demand->filesystems, nodes);

    struct clearance clearance = charges_clear(queue, lane, false);
    bool only_spread = !clearance.possible && inquiry.demand->relaxed &&
                       place(inquiry.demand->relaxed, queue->empty, nodes, NULL);
    if (!clearance.possible && !only_spread)
        add(&inquiry, (struct cause){CAUSE_NODES_UNAVAILABLE, .free = (int64_t)bitmap_count(nodes),
                                     .total = (int64_t)bitmap_count(inquiry.demand->reach)});
    if (clearance.obstacle || !clearance.possible)
        find_counters(&inquiry, clearance.choice);
    find_licences(&inquiry);
    if (clearance.possible || only_spread)
        find_lack_of_room(&inquiry);
    find_rivals(&inquiry);

    inquiry.found.reserved_ms = find_own_reservation(&inquiry);
    struct footing footing = causes_footing(queue, entry);
    inquiry.found.overdue_ms = footing.overdue_ms;
    inquiry.found.predicted_s = footing.predicted_s;
    pass_end_rehearsal(queue);
    return inquiry.found;
}

struct footing causes_footing(const struct queue *queue, const struct queue_entry *entry)
{
    const struct lane *lane = entry->lane;
    const struct claimant *claimant = lane->terms->claimant;
    struct footing footing = {(int64_t)lane->terms->tier + claimant->standing.tier,
                              claimant->standing.over, claimant->overdrawn};
    if (queue->policy == SITE_POLICY_DEFAULT) {
        footing.overdue_ms = policy_overdue_ms(entry->since_ms);
        footing.predicted_s = policy_predict_s(lane);
    }
    return footing;
}
