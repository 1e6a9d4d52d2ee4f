#include "sched/hearing.h"

#include "base/alloc.h"
#include "sched/booking.h"
#include "sched/charges.h"
#include "sched/pass.h"
#include "sched/steering.h"
#include "sched/windows.h"
#include "sched/work.h"

enum {
    /* In one hearing. Another follows if it got anywhere. */
    MOST_NEW_CLAIMS = 64,
    /* Lanes past these are left to the ordinary pass, which gives them only what is idle. */
    MOST_REFUSALS = 256,
};

struct hearing {
    struct queue *queue;
    struct estates *estates;
    struct estate *estate;
    bool insists;
    GPtrArray *claims;   /* as the holdings that they will be, and charged to their counters */
    GHashTable *granted; /* by entry: for how many of its tasks */
    size_t new_claims;
    size_t refusals;
    int64_t opening_work;
    int64_t granting_work;
    struct bitmap *nodes;   /* of the suit */
    struct bitmap *settled; /* those on which some lane has had its chance to book */
    struct seating seating;
};

static size_t granted_to(const struct hearing *hearing, const struct queue_entry *entry)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(hearing->granted, entry));
}

static bool wants_more(const struct hearing *hearing, const struct queue_entry *entry)
{
    return granted_to(hearing, entry) <= GREATER(entry->more_tasks, entry->throttled_tasks);
}

static void wake_at(struct hearing *hearing, int64_t at_ms)
{
    if (at_ms > hearing->queue->now_ms && at_ms < FOREVER_MS)
        hearing->estate->wake_ms = sooner_ms(hearing->estate->wake_ms, at_ms);
}

static void take_licences(struct pool *pool, const struct holding *claim)
{
    for (size_t i = 0; i < claim->licence_count; i++)
        pool_add_licences(pool, claim->licences[i].position, -claim->licences[i].count);
}

/* Keeps the hearing's seating for the entry. */
static void grant(struct hearing *hearing, struct queue_entry *entry, int64_t start_ms,
                  bool is_firm)
{
    struct estates *estates = hearing->estates;
    const struct demand *demand = lane_demand(hearing->queue, entry->lane);
    struct holding claim = queue_entry_holding(entry, &hearing->seating, start_ms);
    for (size_t i = 0; i < claim.seating.count; i++) {
        const struct seat *seat = &claim.seating.seats[i];
        struct lien *lien = &estates->liens[seat->node];
        bool is_alike = !lien->claimed_id || lien->only_for == demand;
        lien->only_for = is_alike && !is_firm ? demand : NULL;
        lien->claimed_id = lien->claimed_id ? lien->claimed_id : entry->id;
        lien->claimed = amount_plus(lien->claimed, seat->amount);
        bitmap_set(estates->encumbered, seat->node, true);
        pool_take(estates->left, seat->node, seat->amount);
    }
    take_licences(estates->left, &claim);
    booking_note(estates, &claim);
    claim.time = counted_time_from(hearing->queue->now_ms, demand->time_limit_s);
    charges_book(&claim, true);
    g_ptr_array_add(hearing->claims, holding_copy(&claim));
    g_hash_table_insert(hearing->granted, entry, GSIZE_TO_POINTER(granted_to(hearing, entry) + 1));
}

/* `present` becomes what is both free now and not claimed. */
static bool fits_idle(struct hearing *hearing, const struct suit *suit)
{
    struct pool *present = hearing->estates->present;
    const struct pool *left = hearing->estates->left;
    BITMAP_FOR_EACH (node, suit->nodes)
        pool_set(present, node, amount_lesser(present->free[node], left->free[node]));
    for (size_t i = 0; i < hearing->queue->site->licence_count; i++)
        present->licences[i] = LESSER(present->licences[i], left->licences[i]);
    return suit_fits(suit, present, hearing->queue->now_ms, &hearing->seating);
}

static void start(struct hearing *hearing, struct queue_entry *entry)
{
    struct queue *queue = hearing->queue;
    steering_note_start(queue, entry->lane, &hearing->seating);
    grant(hearing, entry, queue->now_ms, true);
    const struct holding *claim = hearing->claims->pdata[hearing->claims->len - 1];
    for (size_t i = 0; i < claim->seating.count; i++)
        pool_take(hearing->estates->present, claim->seating.seats[i].node,
                  claim->seating.seats[i].amount);
    take_licences(hearing->estates->present, claim);
    g_array_append_vals(hearing->estates->moves,
                        &(struct move){MOVE_START, entry, hearing->seating}, 1);
    hearing->seating = (struct seating){0};
    queue->counts.started++;
}

/* A victim of two claims gets one move, the harsher. */
static void add_move(struct hearing *hearing, struct move move)
{
    GArray *moves = hearing->estates->moves;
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

static void serve(struct hearing *hearing, struct queue_entry *entry, const struct victim *victim)
{
    if (victim->holding->tenure.notice == NOTICE_OUSTED)
        return;
    bool is_due = victim->gone_ms <= hearing->queue->now_ms;
    wake_at(hearing, victim->gone_ms);
    if (is_due || is_undisturbed(victim))
        add_move(hearing,
                 (struct move){is_due ? MOVE_OUST : MOVE_WARN, entry, .holding = victim->holding,
                               victim->condo, victim->rule, victim->fate == FATE_PAUSES,
                               victim->runs_out, victim->gone_ms});
}

static void pledge(struct hearing *hearing, struct queue_entry *entry, bool as_owner)
{
    const struct seating *seating = &hearing->seating;
    struct pledge made = {entry->id, mould_share(entry->shape->mould),
                          xcalloc(seating->count, sizeof *made.nodes), seating->count, as_owner};
    for (size_t i = 0; i < seating->count; i++)
        made.nodes[i] = (uint32_t)seating->seats[i].node;
    estate_pledge(hearing->queue, hearing->estate, entry, made);
}

/* Nobody is told to go until all who are in the way can be. */
static bool claim(struct hearing *hearing, const struct suit *suit, struct queue_entry *entry)
{
    g_autoptr(GArray) victims = victims_choose(suit, &hearing->seating);
    if (!victims)
        return false;
    int64_t now_ms = hearing->queue->now_ms;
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
    bool defers = disturbs && !hearing->insists && !lane_stays_home(entry->lane);
    bool acts = tell_ms == now_ms && !defers;
    hearing->estate->is_deferred |= defers && tell_ms == now_ms;
    wake_at(hearing, tell_ms);
    for (guint i = 0; acts && i < victims->len; i++)
        serve(hearing, entry, &g_array_index(victims, struct victim, i));
    if (acts)
        pledge(hearing, entry, suit->as_owner);
    if (!entry->lane->claim.start_ms)
        entry->lane->claim = outlook;
    grant(hearing, entry, outlook.start_ms, acts);
    return true;
}

static struct suit open_suit(struct hearing *hearing, struct lane *lane, bool as_owner)
{
    const struct demand *demand = shape_demand(lane->shape);
    bitmap_assign(hearing->nodes, as_owner ? demand->home : demand->reach);
    bitmap_keep(hearing->nodes, hearing->queue->usable);
    return (struct suit){hearing->queue, lane, hearing->nodes, as_owner};
}

static void honour(struct hearing *hearing, const struct pledge *old)
{
    struct queue_entry *entry = estates_find_creditor(hearing->queue, old->id);
    if (!entry || entry->shape->mould != old->mould || !wants_more(hearing, entry) ||
        (!old->as_owner && entry->terms->outranked_count == 0))
        return;
    struct suit suit = {hearing->queue, entry->lane, hearing->nodes, old->as_owner, true};
    bitmap_clear(hearing->nodes);
    for (size_t i = 0; i < old->node_count; i++)
        bitmap_set(hearing->nodes, old->nodes[i],
                   bitmap_has(hearing->queue->usable, old->nodes[i]));
    if (fits_idle(hearing, &suit))
        start(hearing, entry);
    else
        claim(hearing, &suit, entry);
}

static void honour_pledges(struct hearing *hearing)
{
    g_autoptr(GArray) old = hearing->estate->pledges;
    hearing->estate->pledges = g_array_new(false, false, sizeof(struct pledge));
    for (guint i = 0; i < old->len; i++) {
        honour(hearing, &g_array_index(old, struct pledge, i));
        estates_redeem(hearing->queue, &g_array_index(old, struct pledge, i));
    }
}

static void refuse(struct hearing *hearing, const struct suit *suit, struct queue_entry *entry)
{
    struct queue *queue = hearing->queue;
    const struct demand *demand = lane_demand(queue, suit->lane);
    hearing->refusals++;
    wake_at(hearing, demand->relaxed ? lane_patience_ms(queue, suit->lane) : 0);
    bool is_licensed = place_licences(demand, hearing->estates->left, NULL);
    hearing->estate->lacks_licence |= demand->licence_count > 0;
    if (!is_licensed || bitmap_overlaps(suit->nodes, hearing->settled))
        return;
    struct clearance clearance = charges_clear(queue, suit->lane, false);
    if (clearance.possible && !clearance.obstacle && booking_make(suit, entry, hearing->claims))
        bitmap_add(hearing->settled, suit->nodes);
}

/* A quick test, which most of a full condo's lanes fail: could it fit if every guest left? */
static bool might_fit(const struct hearing *hearing, const struct suit *suit)
{
    struct queue *queue = hearing->queue;
    const struct estates *estates = hearing->estates;
    const struct mould *mould = suit->lane->shape->mould;
    queue->work += WORK_TO_JUDGE_LANE;
    if (!suit->as_owner)
        return charges_might_pass(queue, suit->lane);
    int64_t until_ms = holding_end_ms(queue->now_ms, mould->demand->time_limit_s);
    struct yield yield = {0};
    size_t count = bitmap_list_common(suit->nodes, suit->nodes, suit->nodes, queue->positions);
    for (size_t i = 0; i < count; i++) {
        size_t node = queue->positions[i];
        struct amount room = amount_plus(estates->left->free[node], estates->lent[node]);
        if (lien_is_crossed(&estates->liens[node], until_ms))
            room = amount_lesser(room, estates->liens[node].spare);
        yield_add(&yield, yield_of_room(mould, &room), 1);
    }
    queue->work += (int64_t)count * WORK_TO_GLANCE_AT_NODE;
    return yield_is_enough(&yield, mould) && charges_might_pass(queue, suit->lane);
}

/* Idle room is for the ordinary pass to give out, unless it is an owner's. */
static bool hear_task(struct hearing *hearing, const struct suit *suit, struct queue_entry *entry)
{
    int64_t work_before = hearing->queue->work;
    bool has_hope = might_fit(hearing, suit);
    if (has_hope && fits_idle(hearing, suit)) {
        bool is_blocked =
            hearing->insists && bitmap_overlaps(hearing->queue->kept_back, suit->nodes);
        hearing->estate->is_deferred |= !suit->as_owner && !hearing->insists;
        if (!suit->as_owner && !is_blocked)
            return false;
        start(hearing, entry);
    } else if (has_hope && claim(hearing, suit, entry)) {
        hearing->new_claims++;
    } else {
        refuse(hearing, suit, entry);
        return false;
    }
    hearing->granting_work += hearing->queue->work - work_before + WORK_TO_START_JOB;
    return true;
}

/* Where slices are bounded, the grants may take one, or as long as the hearing took to open. */
static bool has_granted_enough(const struct hearing *hearing)
{
    int64_t slice_work = hearing->queue->pace.slice_work;
    return hearing->new_claims >= MOST_NEW_CLAIMS ||
           (slice_work && hearing->granting_work > GREATER(slice_work, hearing->opening_work));
}

static bool is_full(const struct hearing *hearing)
{
    return has_granted_enough(hearing) || hearing->refusals >= MOST_REFUSALS;
}

static void hear_lane(struct hearing *hearing, struct lane *lane, bool as_owner)
{
    struct suit suit = open_suit(hearing, lane, as_owner);
    struct lane_walk walk = {lane};
    lane->is_outrun = false;
    for (struct queue_entry *entry = NULL; !lane->is_outrun && (entry = lane_walk_next(&walk));)
        while (!lane->is_outrun && wants_more(hearing, entry))
            lane->is_outrun = is_full(hearing) || !hear_task(hearing, &suit, entry);
    lane_walk_end(&walk);
}

static void hear_lanes(struct hearing *hearing, bool as_owner)
{
    GTreeNode *at = g_tree_node_first(hearing->estate->lanes);
    for (; at && !is_full(hearing); at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        if (as_owner ? shape_demand(lane->shape)->home != NULL : lane->terms->outranked_count > 0)
            hear_lane(hearing, lane, as_owner);
    }
}

static void open_hearing(struct hearing *hearing)
{
    struct queue *queue = hearing->queue;
    struct estates *estates = hearing->estates;
    struct estate *estate = hearing->estate;
    estate->wake_ms = 0;
    estate->is_limited = estate->lacks_licence = estate->is_deferred = false;
    estates->at_hearing = estate;
    queue->work += WORK_TO_OPEN_HEARING;
    pool_assign_mounts(estates->trial, queue->pool);
    bitmap_remove(estates->encumbered, estate->nodes);
    BITMAP_FOR_EACH (node, estate->nodes) {
        estates->liens[node] = (struct lien){0};
        pool_set(estates->left, node, queue->pool->free[node]);
        pool_set(estates->present, node, queue->pool->free[node]);
        estates->lent[node] = (struct amount){0};
        for (guint i = 0; i < estates->tenants[node]->len; i++) {
            struct holding *tenant = estates->tenants[node]->pdata[i];
            const struct seat *seat = holding_seat_on(tenant, node);
            tenant->promised = FATE_STAYS;
            if (seat->as_guest)
                estates->lent[node] = amount_plus(estates->lent[node], seat->amount);
        }
        queue->work += WORK_TO_VISIT_HOLDING * (int64_t)estates->tenants[node]->len;
    }
    for (size_t i = 0; i < queue->site->licence_count; i++) {
        estates->licences[i] -= estate->licences[i];
        estates->left->licences[i] = estates->present->licences[i] =
            queue->pool->licences[i] - estates->licences[i];
    }
    for (GTreeNode *at = g_tree_node_first(estate->lanes); at; at = g_tree_node_next(at))
        ((struct lane *)g_tree_node_key(at))->claim = (struct prospective_start){0};
    pass_abandon(queue);
    queue->pass.wake_ms = 0; /* where the counters say when they will have room */
}

/* What has not been heard may need any of the room. */
static void keep_the_rest(struct hearing *hearing)
{
    const struct holding *last = hearing->claims->pdata[hearing->claims->len - 1];
    BITMAP_FOR_EACH (node, hearing->nodes) {
        struct lien *lien = &hearing->estates->liens[node];
        if (!hearing->queue->site->nodes[node].condo)
            continue;
        lien->claimed_id = lien->claimed_id ? lien->claimed_id : last->id;
        pool_set(hearing->estates->left, node, (struct amount){0});
        bitmap_set(hearing->estates->encumbered, node, true);
    }
}

static void close_hearing(struct hearing *hearing)
{
    struct queue *queue = hearing->queue;
    struct estates *estates = hearing->estates;
    struct estate *estate = hearing->estate;
    for (guint i = 0; i < hearing->claims->len; i++)
        charges_book(hearing->claims->pdata[i], false);
    for (size_t i = 0; i < queue->site->licence_count; i++) {
        int64_t had = queue->pool->licences[i] - estates->licences[i];
        estate->licences[i] = GREATER(had - estates->left->licences[i], 0);
        estates->licences[i] += estate->licences[i];
    }
    booking_count_guests(estates, estate->nodes);
    wake_at(hearing, queue->pass.wake_ms);
    if (queue->windows && g_tree_nnodes(estate->lanes) > 0)
        wake_at(hearing, windows_next_change_ms(queue->windows, queue->now_ms));
    estates->wake_ms = sooner_ms(estates->wake_ms, estate->wake_ms);
    estates->at_hearing = NULL;
    estates->any_deferred |= estate->is_deferred;
}

bool hearing_hold(struct queue *queue, struct estate *estate, bool insist)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func(free);
    g_autoptr(GHashTable) granted = g_hash_table_new(NULL, NULL);
    AUTO_FREE struct bitmap *nodes = bitmap_new(queue->site->node_count);
    AUTO_FREE struct bitmap *settled = bitmap_new(queue->site->node_count);
    struct hearing hearing = {queue,  queue->estates, estate,         insist,
                              claims, granted,        .nodes = nodes, .settled = settled};
    guint pledges_before = estate->pledges->len;
    open_hearing(&hearing);
    honour_pledges(&hearing);
    size_t honoured = claims->len;
    hearing.opening_work = queue->work;
    hear_lanes(&hearing, true);
    hear_lanes(&hearing, false);
    bool is_cut_short = has_granted_enough(&hearing);
    if (is_cut_short)
        keep_the_rest(&hearing);
    close_hearing(&hearing);
    seating_free(&hearing.seating);
    bool has_started = claims->len > honoured + hearing.new_claims;
    if (!is_cut_short || (!has_started && estate->pledges->len <= pledges_before))
        return true;
    estate_stir(queue, estate);
    estate->insists = insist && queue->round.is_long;
    return false;
}
