#include "sched/claims/zone_review.h"

#include "base/alloc.h"
#include "base/time_units.h"
#include "sched/claims/booking.h"
#include "sched/claims/steering.h"
#include "sched/queue/charges.h"
#include "sched/queue/pass.h"
#include "sched/queue/windows.h"
#include "sched/queue/work.h"

enum {
    /* In one review. Another follows if it got anywhere. */
    MOST_NEW_CLAIMS = 64,
    /* Lanes past these are left to the ordinary pass, which gives them only what is idle. */
    MOST_REFUSALS = 256,
};

struct review {
    struct queue *queue;
    struct zones *zones;
    struct zone *zone;
    bool insists;
    GPtrArray *claims;   /* as the holdings that they will be, and charged to their counters */
    GHashTable *granted; /* by entry: for how many of its tasks */
    size_t new_claims;
    size_t early_claims; /* of those, the ones whose victims cannot be told yet */
    size_t refusals;
    int64_t opening_work;
    int64_t granting_work;
    struct bitmap *nodes;   /* of the attempt */
    struct bitmap *settled; /* those on which some lane has had its chance to book */
    struct seating seating;
};

static size_t granted_to(const struct review *review, const struct queue_entry *entry)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(review->granted, entry));
}

static bool wants_more(const struct review *review, const struct queue_entry *entry)
{
    return granted_to(review, entry) <= GREATER(entry->more_tasks, entry->throttled_tasks);
}

static void wake_at(struct review *review, int64_t at_ms)
{
    if (at_ms > review->queue->now_ms && at_ms < FOREVER_MS)
        review->zone->wake_ms = sooner_ms(review->zone->wake_ms, at_ms);
}

static void take_licences(struct pool *pool, const struct holding *claim)
{
    for (size_t i = 0; i < claim->licence_count; i++)
        pool_add_licences(pool, claim->licences[i].position, -claim->licences[i].count);
}

/* Keeps the review's seating for the entry. */
static void grant(struct review *review, struct queue_entry *entry, int64_t start_ms, bool is_firm)
{
    struct zones *zones = review->zones;
    const struct demand *demand = lane_demand(review->queue, entry->lane);
    struct holding claim = queue_entry_holding(entry, &review->seating, start_ms);
    for (size_t i = 0; i < claim.seating.count; i++) {
        const struct seat *seat = &claim.seating.seats[i];
        struct node_claim *node_claim = &zones->node_claims[seat->node];
        bool is_alike = !node_claim->claimed_id || node_claim->only_for == demand;
        node_claim->only_for = is_alike && !is_firm ? demand : NULL;
        node_claim->claimed_id = node_claim->claimed_id ? node_claim->claimed_id : entry->id;
        node_claim->claimed = amount_plus(node_claim->claimed, seat->amount);
        bitmap_set(zones->encumbered, seat->node, true);
        pool_take(zones->left, seat->node, seat->amount);
    }
    take_licences(zones->left, &claim);
    booking_note(zones, &claim);
    claim.time = counted_time_from(review->queue->now_ms, demand->time_limit_s);
    charges_book(&claim, true);
    g_ptr_array_add(review->claims, holding_copy(&claim));
    g_hash_table_insert(review->granted, entry, GSIZE_TO_POINTER(granted_to(review, entry) + 1));
}

/* `present` becomes what is both free now and not claimed. */
static bool fits_idle(struct review *review, const struct claim_attempt *attempt)
{
    struct pool *present = review->zones->present;
    const struct pool *left = review->zones->left;
    BITMAP_FOR_EACH (node, attempt->nodes)
        pool_set(present, node, amount_lesser(present->free[node], left->free[node]));
    for (size_t i = 0; i < review->queue->site->licence_count; i++)
        present->licences[i] = LESSER(present->licences[i], left->licences[i]);
    return claim_fits(attempt, present, review->queue->now_ms, &review->seating);
}

static void start(struct review *review, struct queue_entry *entry)
{
    struct queue *queue = review->queue;
    steering_note_start(queue, entry->lane, &review->seating);
    grant(review, entry, queue->now_ms, true);
    const struct holding *claim = review->claims->pdata[review->claims->len - 1];
    for (size_t i = 0; i < claim->seating.count; i++)
        pool_take(review->zones->present, claim->seating.seats[i].node,
                  claim->seating.seats[i].amount);
    take_licences(review->zones->present, claim);
    g_array_append_vals(review->zones->moves, &(struct move){MOVE_START, entry, review->seating},
                        1);
    review->seating = (struct seating){0};
    queue->counts.started++;
}

/* A victim of two claims gets one move, the harsher. */
static void add_move(struct review *review, struct move move)
{
    GArray *moves = review->zones->moves;
    for (guint i = 0; i < moves->len; i++) {
        if (g_array_index(moves, struct move, i).holding == move.holding) {
            g_array_index(moves, struct move, i) = move;
            return;
        }
    }
    g_array_append_val(moves, move);
}

static bool is_undisturbed(const struct victim *victim)
{
    return victim->holding->tenure.notice == NOTICE_NONE && !victim->runs_out;
}

static void serve(struct review *review, struct queue_entry *entry, const struct victim *victim)
{
    if (victim->holding->tenure.notice == NOTICE_OUSTED)
        return;
    bool is_due = victim->gone_ms <= review->queue->now_ms;
    wake_at(review, victim->gone_ms);
    if (is_due || is_undisturbed(victim))
        add_move(review,
                 (struct move){is_due ? MOVE_OUST : MOVE_WARN, entry, .holding = victim->holding,
                               victim->condo, victim->rule, victim->fate == FATE_PAUSES,
                               victim->runs_out, victim->gone_ms});
}

static void pledge(struct review *review, struct queue_entry *entry, bool as_owner)
{
    const struct seating *seating = &review->seating;
    struct pledge made = {entry->id, mould_share(entry->shape->mould),
                          xcalloc(seating->count, sizeof *made.nodes), seating->count, as_owner};
    for (size_t i = 0; i < seating->count; i++)
        made.nodes[i] = (uint32_t)seating->seats[i].node;
    zone_pledge(review->queue, review->zone, entry, made);
}

/* Nobody is told to go until all who are in the way can be. */
static bool claim(struct review *review, const struct claim_attempt *attempt,
                  struct queue_entry *entry)
{
    g_autoptr(GArray) victims = victims_choose(attempt, &review->seating);
    if (!victims)
        return false;
    int64_t now_ms = review->queue->now_ms;
    struct prospective_start outlook = {.start_ms = now_ms, .victims = victims->len};
    int64_t tell_ms = now_ms;
    bool disturbs = false;
    for (guint i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        tell_ms = GREATER(tell_ms, victim->tell_ms);
        disturbs |= is_undisturbed(victim);
        if (victim->gone_ms >= outlook.start_ms || !outlook.last_id) {
            outlook.start_ms = GREATER(victim->gone_ms, now_ms);
            outlook.last_id = victim->holding->id;
        }
    }
    bool defers = disturbs && !review->insists && !lane_stays_home(entry->lane);
    bool acts = tell_ms == now_ms && !defers;
    review->zone->is_deferred |= defers && tell_ms == now_ms;
    review->early_claims += tell_ms > now_ms;
    wake_at(review, tell_ms);
    for (guint i = 0; acts && i < victims->len; i++)
        serve(review, entry, &g_array_index(victims, struct victim, i));
    if (acts)
        pledge(review, entry, attempt->as_owner);
    if (!entry->lane->claim.start_ms)
        entry->lane->claim = outlook;
    grant(review, entry, outlook.start_ms, acts);
    return true;
}

static struct claim_attempt open_attempt(struct review *review, struct lane *lane, bool as_owner)
{
    const struct demand *demand = shape_demand(lane->shape);
    bitmap_assign(review->nodes, as_owner ? demand->home : demand->reach);
    bitmap_keep(review->nodes, review->queue->usable);
    return (struct claim_attempt){review->queue, lane, review->nodes, as_owner};
}

static void honour(struct review *review, const struct pledge *old)
{
    struct queue_entry *entry = zones_find_creditor(review->queue, old->id);
    if (!entry || entry->shape->mould != old->mould || !wants_more(review, entry) ||
        (!old->as_owner && entry->terms->outranked_count == 0))
        return;
    struct claim_attempt attempt = {review->queue, entry->lane, review->nodes, old->as_owner, true};
    bitmap_clear(review->nodes);
    for (size_t i = 0; i < old->node_count; i++)
        bitmap_set(review->nodes, old->nodes[i], bitmap_has(review->queue->usable, old->nodes[i]));
    if (fits_idle(review, &attempt))
        start(review, entry);
    else
        claim(review, &attempt, entry);
}

static void honour_pledges(struct review *review)
{
    g_autoptr(GArray) old = review->zone->pledges;
    review->zone->pledges = g_array_new(false, false, sizeof(struct pledge));
    for (guint i = 0; i < old->len; i++) {
        honour(review, &g_array_index(old, struct pledge, i));
        zones_redeem(review->queue, &g_array_index(old, struct pledge, i));
    }
}

static void refuse(struct review *review, const struct claim_attempt *attempt,
                   struct queue_entry *entry)
{
    struct queue *queue = review->queue;
    const struct demand *demand = lane_demand(queue, attempt->lane);
    review->refusals++;
    wake_at(review, demand->relaxed ? lane_patience_ms(queue, attempt->lane) : 0);
    bool is_licensed = place_licences(demand, review->zones->left, NULL);
    review->zone->lacks_licence |= demand->licence_count > 0;
    if (!is_licensed || bitmap_overlaps(attempt->nodes, review->settled))
        return;
    struct clearance clearance = charges_clear(queue, attempt->lane, false);
    if (clearance.possible && !clearance.obstacle && booking_make(attempt, entry, review->claims))
        bitmap_add(review->settled, attempt->nodes);
}

/* A quick test, which most of a full condo's lanes fail: could it fit if every guest left? */
static bool might_fit(const struct review *review, const struct claim_attempt *attempt)
{
    struct queue *queue = review->queue;
    const struct zones *zones = review->zones;
    const struct mould *mould = attempt->lane->shape->mould;
    queue->work += WORK_TO_JUDGE_LANE;
    if (!attempt->as_owner)
        return charges_might_pass(queue, attempt->lane);
    int64_t until_ms = holding_end_ms(queue->now_ms, mould->demand->time_limit_s);
    struct yield yield = {0};
    size_t count =
        bitmap_list_common(attempt->nodes, attempt->nodes, attempt->nodes, queue->positions);
    for (size_t i = 0; i < count; i++) {
        size_t node = queue->positions[i];
        struct amount room = amount_plus(zones->left->free[node], zones->lent[node]);
        if (node_claim_is_crossed(&zones->node_claims[node], until_ms))
            room = amount_lesser(room, zones->node_claims[node].spare);
        yield_add(&yield, yield_of_room(mould, &room), 1);
    }
    queue->work += (int64_t)count * WORK_TO_GLANCE_AT_NODE;
    return yield_is_enough(&yield, mould) && charges_might_pass(queue, attempt->lane);
}

/* Idle room is for the ordinary pass to give out, unless it is an owner's. */
static bool judge_task(struct review *review, const struct claim_attempt *attempt,
                       struct queue_entry *entry)
{
    int64_t work_before = review->queue->work;
    size_t early_before = review->early_claims;
    bool has_hope = might_fit(review, attempt);
    if (has_hope && fits_idle(review, attempt)) {
        bool is_blocked =
            review->insists && bitmap_overlaps(review->queue->kept_back, attempt->nodes);
        review->zone->is_deferred |= !attempt->as_owner && !review->insists;
        if (!attempt->as_owner && !is_blocked)
            return false;
        start(review, entry);
    } else if (has_hope && claim(review, attempt, entry)) {
        review->new_claims++;
    } else {
        refuse(review, attempt, entry);
        return false;
    }
    /* Every review makes an early claim anew, so one that stopped for it would never get past. */
    if (review->early_claims == early_before)
        review->granting_work += review->queue->work - work_before + WORK_TO_START_JOB;
    return true;
}

/* Where slices are bounded, the grants may take one, or as long as the review took to open. */
static bool has_granted_enough(const struct review *review)
{
    int64_t slice_work = review->queue->pace.slice_work;
    return review->new_claims >= MOST_NEW_CLAIMS ||
           (slice_work && review->granting_work > GREATER(slice_work, review->opening_work));
}

static bool is_full(const struct review *review)
{
    return has_granted_enough(review) || review->refusals >= MOST_REFUSALS;
}

static void judge_lane(struct review *review, struct lane *lane, bool as_owner)
{
    struct claim_attempt attempt = open_attempt(review, lane, as_owner);
    struct lane_walk walk = {lane};
    lane->is_outrun = false;
    for (struct queue_entry *entry = NULL; !lane->is_outrun && (entry = lane_walk_next(&walk));)
        while (!lane->is_outrun && wants_more(review, entry))
            lane->is_outrun = is_full(review) || !judge_task(review, &attempt, entry);
    lane_walk_end(&walk);
}

static void judge_lanes(struct review *review, bool as_owner)
{
    GTreeNode *at = g_tree_node_first(review->zone->lanes);
    for (; at && !is_full(review); at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        if (as_owner ? shape_demand(lane->shape)->home != NULL : lane->terms->outranked_count > 0)
            judge_lane(review, lane, as_owner);
    }
}

static void open_review(struct review *review)
{
    struct queue *queue = review->queue;
    struct zones *zones = review->zones;
    struct zone *zone = review->zone;
    zone->wake_ms = 0;
    zone->is_limited = zone->lacks_licence = zone->is_deferred = false;
    zones->in_review = zone;
    queue->work += WORK_TO_OPEN_REVIEW;
    pool_assign_mounts(zones->trial, queue->pool);
    bitmap_remove(zones->encumbered, zone->nodes);
    BITMAP_FOR_EACH (node, zone->nodes) {
        zones->node_claims[node] = (struct node_claim){0};
        pool_set(zones->left, node, queue->pool->free[node]);
        pool_set(zones->present, node, queue->pool->free[node]);
        zones->lent[node] = (struct amount){0};
        for (guint i = 0; i < zones->tenants[node]->len; i++) {
            struct holding *tenant = zones->tenants[node]->pdata[i];
            const struct seat *seat = holding_seat_on(tenant, node);
            tenant->promised = FATE_STAYS;
            if (seat->as_guest)
                zones->lent[node] = amount_plus(zones->lent[node], seat->amount);
        }
        queue->work += WORK_TO_VISIT_HOLDING * (int64_t)zones->tenants[node]->len;
    }
    for (size_t i = 0; i < queue->site->licence_count; i++) {
        zones->licences[i] -= zone->licences[i];
        zones->left->licences[i] = zones->present->licences[i] =
            queue->pool->licences[i] - zones->licences[i];
    }
    for (GTreeNode *at = g_tree_node_first(zone->lanes); at; at = g_tree_node_next(at))
        ((struct lane *)g_tree_node_key(at))->claim = (struct prospective_start){0};
    pass_abandon(queue);
    queue->pass.wake_ms = 0; /* where the counters say when they will have room */
}

/* What has not been reviewed may need any of the room. */
static void keep_the_rest(struct review *review)
{
    const struct holding *last = review->claims->pdata[review->claims->len - 1];
    BITMAP_FOR_EACH (node, review->nodes) {
        struct node_claim *node_claim = &review->zones->node_claims[node];
        if (!review->queue->site->nodes[node].condo)
            continue;
        node_claim->claimed_id = node_claim->claimed_id ? node_claim->claimed_id : last->id;
        pool_set(review->zones->left, node, (struct amount){0});
        bitmap_set(review->zones->encumbered, node, true);
    }
}

static void close_review(struct review *review)
{
    struct queue *queue = review->queue;
    struct zones *zones = review->zones;
    struct zone *zone = review->zone;
    for (guint i = 0; i < review->claims->len; i++)
        charges_book(review->claims->pdata[i], false);
    for (size_t i = 0; i < queue->site->licence_count; i++) {
        int64_t had = queue->pool->licences[i] - zones->licences[i];
        zone->licences[i] = GREATER(had - zones->left->licences[i], 0);
        zones->licences[i] += zone->licences[i];
    }
    booking_count_guests(zones, zone->nodes);
    wake_at(review, queue->pass.wake_ms);
    if (queue->windows && g_tree_nnodes(zone->lanes) > 0)
        wake_at(review, windows_next_change_ms(queue->windows, queue->now_ms));
    zones->wake_ms = sooner_ms(zones->wake_ms, zone->wake_ms);
    zones->in_review = NULL;
    zones->any_deferred |= zone->is_deferred;
}

bool zone_review(struct queue *queue, struct zone *zone, bool insist)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func(free);
    g_autoptr(GHashTable) granted = g_hash_table_new(NULL, NULL);
    AUTO_FREE struct bitmap *nodes = bitmap_new(queue->site->node_count);
    AUTO_FREE struct bitmap *settled = bitmap_new(queue->site->node_count);
    struct review review = {queue,  queue->zones, zone,           insist,
                            claims, granted,      .nodes = nodes, .settled = settled};
    guint pledges_before = zone->pledges->len;
    open_review(&review);
    honour_pledges(&review);
    size_t honoured = claims->len;
    review.opening_work = queue->work;
    judge_lanes(&review, true);
    judge_lanes(&review, false);
    bool is_cut_short = has_granted_enough(&review);
    if (is_cut_short)
        keep_the_rest(&review);
    close_review(&review);
    seating_free(&review.seating);
    bool has_started = claims->len > honoured + review.new_claims;
    if (!is_cut_short || (!has_started && zone->pledges->len <= pledges_before))
        return true;
    zone_stir(queue, zone);
    zone->insists = insist && queue->round.is_long;
    return false;
}
