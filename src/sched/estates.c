#include "sched/estates.h"

#include "base/alloc.h"
#include "sched/plan.h"

/* A counter's stops_estate is this, or one more than a position in estates.of_condo. */
#define SEVERAL_ESTATES SIZE_MAX

static int compare_lanes(const void *left, const void *right)
{
    int order = key_compare(&((const struct lane *)left)->key, &((const struct lane *)right)->key);
    return order ? order : COMPARE((uintptr_t)left, (uintptr_t)right);
}

static struct estate **slot_of_node(const struct queue *queue, size_t node)
{
    const struct site *site = queue->site;
    const struct site_condo *condo = site->nodes[node].condo;
    return &queue->estates->of_condo[condo ? (size_t)(condo - site->condos) : site->condo_count];
}

static struct estate *estate_of_node(const struct queue *queue, size_t node)
{
    return *slot_of_node(queue, node);
}

static void lodge(struct estates *estates, struct holding *holding, bool holds)
{
    for (size_t i = 0; i < holding->seating.count; i++) {
        GPtrArray *tenants = estates->tenants[holding->seating.seats[i].node];
        if (holds)
            g_ptr_array_add(tenants, holding);
        else
            g_ptr_array_remove_fast(tenants, holding);
    }
    if (tenure_is_warned(&holding->tenure) && holds)
        g_ptr_array_add(estates->warned, holding);
    else if (tenure_is_warned(&holding->tenure))
        g_ptr_array_remove_fast(estates->warned, holding);
}

static struct estate *estate_new(const struct site *site)
{
    struct estate *estate = xmalloc(sizeof *estate);
    *estate = (struct estate){bitmap_new(site->node_count), g_tree_new(compare_lanes),
                              g_array_new(false, false, sizeof(struct pledge)),
                              xcalloc(site->licence_count, sizeof(int64_t))};
    return estate;
}

static void clear_move(void *move)
{
    seating_free(&((struct move *)move)->seating);
}

static void open_estates(struct queue *queue)
{
    const struct site *site = queue->site;
    struct estates *estates = queue->estates = xmalloc(sizeof *estates);
    *estates = (struct estates){
        .of_condo = xcalloc(site->condo_count + 1, sizeof(struct estate *)),
        .count = site->condo_count + 1,
        .tenants = xcalloc(site->node_count, sizeof(GPtrArray *)),
        .warned = g_ptr_array_new(),
        .creditors = g_hash_table_new_full(NULL, NULL, NULL, free),
        .liens = xcalloc(site->node_count, sizeof(struct lien)),
        .encumbered = bitmap_new(site->node_count),
        .left = queue_new_pool(queue),
        .licences = xcalloc(site->licence_count, sizeof(int64_t)),
        .moves = g_array_new(false, false, sizeof(struct move)),
        .lent = xcalloc(site->node_count, sizeof(struct amount)),
        .present = queue_new_pool(queue),
        .trial = queue_new_pool(queue),
    };
    g_array_set_clear_func(estates->moves, clear_move);
    for (size_t i = 0; i < estates->count; i++)
        estates->of_condo[i] = estate_new(site);
    for (size_t node = 0; node < site->node_count; node++) {
        estates->tenants[node] = g_ptr_array_new();
        bitmap_set(estate_of_node(queue, node)->nodes, node, true);
    }
    struct timeline_walk walk = {0};
    for (const struct release *at = NULL; (at = timeline_next(&queue->holdings, &walk));)
        lodge(estates, at->holding, true);
}

/* Frees it, and puts the heir in its place. */
static void retire(struct estates *estates, struct estate *estate, struct estate *heir)
{
    for (size_t i = 0; i < estates->count; i++)
        if (estates->of_condo[i] == estate)
            estates->of_condo[i] = heir;
    g_queue_remove(&estates->stirred, estate);
    g_tree_destroy(estate->lanes);
    g_array_unref(estate->pledges);
    free(estate->nodes);
    free(estate->licences);
    free(estate);
}

void estates_free(struct queue *queue)
{
    struct estates *estates = queue->estates;
    if (!estates)
        return;
    for (size_t i = 0; i < estates->count; i++) {
        struct estate *estate = estates->of_condo[i];
        for (guint p = 0; estate && p < estate->pledges->len; p++)
            estates_redeem(queue, &g_array_index(estate->pledges, struct pledge, p));
        if (estate)
            retire(estates, estate, NULL);
    }
    for (size_t node = 0; node < queue->site->node_count; node++)
        g_ptr_array_unref(estates->tenants[node]);
    g_ptr_array_unref(estates->warned);
    g_hash_table_destroy(estates->creditors);
    g_array_unref(estates->moves);
    pool_free(estates->left);
    pool_free(estates->present);
    pool_free(estates->trial);
    free(estates->of_condo);
    free(estates->tenants);
    free(estates->liens);
    free(estates->lent);
    free(estates->encumbered);
    free(estates->licences);
    free(estates);
}

void estate_stir(struct queue *queue, struct estate *estate)
{
    if (estate->is_stirred || (g_tree_nnodes(estate->lanes) == 0 && estate->pledges->len == 0))
        return;
    estate->is_stirred = true;
    g_queue_push_tail(&queue->estates->stirred, estate);
}

void estates_stir_all(struct queue *queue)
{
    for (size_t i = 0; queue->estates && i < queue->estates->count; i++)
        estate_stir(queue, queue->estates->of_condo[i]);
}

static void absorb(struct queue *queue, struct estate *estate, struct estate *other)
{
    if (other == estate)
        return;
    for (GTreeNode *at = g_tree_node_first(other->lanes); at; at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        lane->estate = estate;
        g_tree_insert(estate->lanes, lane, NULL);
    }
    bitmap_add(estate->nodes, other->nodes);
    estate->is_joined_by_qos |= other->is_joined_by_qos;
    g_array_append_vals(estate->pledges, other->pledges->data, other->pledges->len);
    for (size_t i = 0; i < queue->site->licence_count; i++)
        estate->licences[i] += other->licences[i];
    retire(queue->estates, other, estate);
}

static struct estate *find_estate(struct queue *queue, const struct lane *lane)
{
    if (!queue->estates)
        open_estates(queue);
    const struct demand *demand = shape_demand(lane->shape);
    bool by_qos = lane->terms->outranked_count > 0;
    const struct bitmap *nodes = by_qos ? demand->reach : demand->home;
    struct estate *estate =
        estate_of_node(queue, bitmap_is_empty(nodes) ? 0 : bitmap_next(nodes, 0));
    BITMAP_FOR_EACH (node, nodes) {
        estate->is_joined_by_qos |= by_qos && estate_of_node(queue, node) != estate;
        absorb(queue, estate, estate_of_node(queue, node));
    }
    return estate;
}

static bool may_part(const struct queue *queue, const struct estate *estate)
{
    if (!estate->is_joined_by_qos || estate->pledges->len > 0)
        return false;
    for (size_t i = 0; i < queue->site->licence_count; i++)
        if (estate->licences[i] > 0)
            return false;
    for (GTreeNode *at = g_tree_node_first(estate->lanes); at; at = g_tree_node_next(at))
        if (((const struct lane *)g_tree_node_key(at))->terms->outranked_count > 0)
            return false;
    return true;
}

void estate_part_if_free(struct queue *queue, struct estate *estate)
{
    struct estates *estates = queue->estates;
    if (!may_part(queue, estate))
        return;
    for (size_t i = 0; i < estates->count; i++)
        if (estates->of_condo[i] == estate)
            estates->of_condo[i] = estate_new(queue->site);
    BITMAP_FOR_EACH (node, estate->nodes)
        bitmap_set(estate_of_node(queue, node)->nodes, node, true);
    for (GTreeNode *at = g_tree_node_first(estate->lanes); at; at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        lane->estate = NULL;
        estates_note_arrival(queue, lane);
    }
    retire(estates, estate, NULL);
}

void estates_note_arrival(struct queue *queue, struct lane *lane)
{
    if (!shape_demand(lane->shape)->home && lane->terms->outranked_count == 0)
        return;
    if (!lane->estate)
        lane->estate = find_estate(queue, lane);
    g_tree_insert(lane->estate->lanes, lane, NULL);
    estate_stir(queue, lane->estate);
}

void estates_note_departure(struct queue *queue, struct lane *lane)
{
    if (!lane->estate)
        return;
    estate_stir(queue, lane->estate);
    g_tree_remove(lane->estate->lanes, lane);
}

static struct creditor *find_creditor(const struct queue *queue, uint64_t id)
{
    return g_hash_table_lookup(queue->estates->creditors, GSIZE_TO_POINTER(id));
}

void estates_note_entry(struct queue *queue, struct queue_entry *entry, const struct lane *lane,
                        bool is_queued)
{
    if (!lane->estate)
        return;
    struct creditor *creditor = find_creditor(queue, entry->id);
    if (creditor)
        creditor->entry = is_queued ? entry : NULL;
    if (!is_queued || !lane->is_outrun)
        estate_stir(queue, lane->estate);
}

void estates_note_refusal(struct queue *queue, struct counter *counter)
{
    struct estate *estate = queue->estates ? queue->estates->at_hearing : NULL;
    if (!estate)
        return;
    estate->is_limited = true;
    size_t mark =
        (size_t)(slot_of_node(queue, bitmap_next(estate->nodes, 0)) - queue->estates->of_condo) + 1;
    counter->stops_estate =
        !counter->stops_estate || counter->stops_estate == mark ? mark : SEVERAL_ESTATES;
}

/* Those that the end of a holding may have left room for, in a counter or a licence. */
static void stir_limited(struct queue *queue, const struct holding *holding)
{
    struct estates *estates = queue->estates;
    bool stops_several = false;
    for (size_t i = 0; i < holding->terms->charge_count; i++) {
        struct counter *counter = holding->terms->charges[i].counter;
        if (counter->stops_estate == SEVERAL_ESTATES)
            stops_several = true;
        else if (counter->stops_estate)
            estate_stir(queue, estates->of_condo[counter->stops_estate - 1]);
        counter->stops_estate = 0;
    }
    for (size_t i = 0; (stops_several || holding->licence_count > 0) && i < estates->count; i++) {
        struct estate *estate = estates->of_condo[i];
        if ((stops_several && estate->is_limited) ||
            (holding->licence_count > 0 && estate->lacks_licence))
            estate_stir(queue, estate);
    }
}

void estates_insist(struct queue *queue)
{
    struct estates *estates = queue->estates;
    for (size_t i = 0; estates && estates->any_deferred && i < estates->count; i++) {
        struct estate *estate = estates->of_condo[i];
        if (!estate->is_deferred)
            continue;
        estate_stir(queue, estate);
        estate->insists = estate->is_stirred;
    }
}

bool estates_were_heard(const struct queue *queue, size_t node)
{
    return queue->estates && estate_of_node(queue, node)->heard_in == queue->round.number;
}

bool estates_await_hearing(const struct queue *queue, size_t node)
{
    return estate_of_node(queue, node)->is_stirred;
}

void estates_note_holding(struct queue *queue, struct holding *holding, bool holds)
{
    if (!queue->estates) {
        if (holds && tenure_is_warned(&holding->tenure))
            open_estates(queue); /* after a restart, so that it can be reprieved */
        return;
    }
    lodge(queue->estates, holding, holds);
    for (size_t i = 0; i < holding->seating.count; i++)
        estate_stir(queue, estate_of_node(queue, holding->seating.seats[i].node));
    if (!holds)
        stir_limited(queue, holding);
}

void estates_note_vacated(struct queue *queue, struct holding *holding, size_t node)
{
    if (!queue->estates)
        return;
    g_ptr_array_remove_fast(queue->estates->tenants[node], holding);
    estate_stir(queue, estate_of_node(queue, node));
}

void queue_warn(struct queue *queue, struct holding *holding, enum notice notice, int64_t due_ms)
{
    estates_note_holding(queue, holding, false);
    holding->tenure.notice = notice;
    holding->tenure.due_ms = due_ms;
    estates_note_holding(queue, holding, true);
}

void estate_pledge(struct queue *queue, struct estate *estate, struct queue_entry *entry,
                   struct pledge pledge)
{
    struct creditor *creditor = find_creditor(queue, pledge.id);
    if (!creditor) {
        creditor = xcalloc(1, sizeof *creditor);
        g_hash_table_insert(queue->estates->creditors, GSIZE_TO_POINTER(pledge.id), creditor);
    }
    creditor->entry = entry;
    creditor->pledges++;
    g_array_append_val(estate->pledges, pledge);
}

void estates_redeem(struct queue *queue, struct pledge *pledge)
{
    if (--find_creditor(queue, pledge->id)->pledges == 0)
        g_hash_table_remove(queue->estates->creditors, GSIZE_TO_POINTER(pledge->id));
    mould_release(pledge->mould);
    free(pledge->nodes);
}

struct queue_entry *estates_find_creditor(const struct queue *queue, uint64_t id)
{
    const struct creditor *creditor = find_creditor(queue, id);
    return creditor ? creditor->entry : NULL;
}

bool estates_bind(const struct queue *queue, const struct lane *lane)
{
    return lane->estate && find_creditor(queue, lane->head->id);
}

bool lane_stays_home(const struct lane *lane)
{
    const struct demand *demand = shape_demand(lane->shape);
    return demand->home && bitmap_equals(demand->home, demand->reach);
}

bool estates_keep_something(const struct queue *queue, const struct demand *demand)
{
    return queue->estates && (demand->licence_count > 0 ||
                              bitmap_overlaps(queue->estates->encumbered, demand->reach));
}

/* With no end in sight guests may have the room, since they can be made to leave it. */
static struct amount keep_to_booking(const struct lien *lien, const struct demand *demand,
                                     size_t node, struct amount room)
{
    if (demand->home && bitmap_has(demand->home, node))
        return lien->booked_for == demand ? room : amount_lesser(room, lien->spare);
    return lien->booked_ms < FOREVER_MS ? amount_lesser(room, lien->spare_for_guests) : room;
}

void estates_narrow(const struct queue *queue, const struct demand *demand, int64_t from_ms,
                    struct pool *view)
{
    const struct estates *estates = queue->estates;
    bool is_now = from_ms <= queue->now_ms;
    int64_t until_ms = holding_end_ms(from_ms, demand->time_limit_s);
    size_t count =
        bitmap_list_common(estates->encumbered, view->roomy, demand->reach, queue->positions);
    for (size_t i = 0; i < count; i++) {
        size_t node = queue->positions[i];
        const struct lien *lien = &estates->liens[node];
        struct amount room = view->free[node];
        if (lien->claimed_id && lien->only_for != demand)
            room = is_now ? amount_lesser(room, estates->left->free[node])
                          : amount_less(room, lien->claimed);
        if (is_now && lien_is_crossed(lien, until_ms))
            room = keep_to_booking(lien, demand, node, room);
        pool_set(view, node, room);
    }
    for (size_t i = 0; i < demand->licence_count; i++)
        pool_add_licences(view, demand->licences[i].position,
                          -estates->licences[demand->licences[i].position]);
}

bool queue_is_claimed(const struct queue *queue, size_t node)
{
    return queue->estates && queue->estates->liens[node].claimed_id;
}

struct amount queue_unclaimed(const struct queue *queue, size_t node)
{
    if (!queue_is_claimed(queue, node))
        return queue->pool->free[node];
    return amount_lesser(queue->pool->free[node], queue->estates->left->free[node]);
}

int64_t estates_next_wake_ms(const struct queue *queue)
{
    const struct estates *estates = queue->estates;
    int64_t wake_ms = estates ? estates->wake_ms : 0;
    for (guint i = 0; estates && i < estates->warned->len; i++) {
        const struct holding *holding = estates->warned->pdata[i];
        if (holding->tenure.due_ms > queue->now_ms)
            wake_ms = sooner_ms(wake_ms, holding->tenure.due_ms);
    }
    return wake_ms;
}
