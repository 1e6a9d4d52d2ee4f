#include "sched/claims/zones.h"

#include "base/alloc.h"
#include "base/time_units.h"
#include "sched/queue/plan.h"

/* A counter's stops_zone is this, or one more than a position in zones.of_condo. */
#define SEVERAL_ZONES SIZE_MAX

static int compare_lanes(const void *left, const void *right)
{
    int order = key_compare(&((const struct lane *)left)->key, &((const struct lane *)right)->key);
    return order ? order : COMPARE((uintptr_t)left, (uintptr_t)right);
}

static struct zone **slot_of_node(const struct queue *queue, size_t node)
{
    const struct site *site = queue->site;
    const struct site_condo *condo = site->nodes[node].condo;
    return &queue->zones->of_condo[condo ? (size_t)(condo - site->condos) : site->condo_count];
}

static struct zone *zone_of_node(const struct queue *queue, size_t node)
{
    return *slot_of_node(queue, node);
}

static void lodge(struct zones *zones, struct holding *holding, bool holds)
{
    for (size_t i = 0; i < holding->seating.count; i++) {
        GPtrArray *tenants = zones->tenants[holding->seating.seats[i].node];
        if (holds)
            g_ptr_array_add(tenants, holding);
        else
            g_ptr_array_remove_fast(tenants, holding);
    }
    if (tenure_is_warned(&holding->tenure) && holds)
        g_ptr_array_add(zones->warned, holding);
    else if (tenure_is_warned(&holding->tenure))
        g_ptr_array_remove_fast(zones->warned, holding);
}

static struct zone *zone_new(const struct site *site)
{
    struct zone *zone = xmalloc(sizeof *zone);
    *zone = (struct zone){bitmap_new(site->node_count), g_tree_new(compare_lanes),
                          g_array_new(false, false, sizeof(struct pledge)),
                          xcalloc(site->licence_count, sizeof(int64_t))};
    return zone;
}

static void clear_move(void *move)
{
    seating_free(&((struct move *)move)->seating);
}

static void open_zones(struct queue *queue)
{
    const struct site *site = queue->site;
    struct zones *zones = queue->zones = xmalloc(sizeof *zones);
    *zones = (struct zones){
        .of_condo = xcalloc(site->condo_count + 1, sizeof(struct zone *)),
        .count = site->condo_count + 1,
        .tenants = xcalloc(site->node_count, sizeof(GPtrArray *)),
        .warned = g_ptr_array_new(),
        .creditors = g_hash_table_new_full(NULL, NULL, NULL, free),
        .node_claims = xcalloc(site->node_count, sizeof(struct node_claim)),
        .encumbered = bitmap_new(site->node_count),
        .left = queue_new_pool(queue),
        .licences = xcalloc(site->licence_count, sizeof(int64_t)),
        .moves = g_array_new(false, false, sizeof(struct move)),
        .lent = xcalloc(site->node_count, sizeof(struct amount)),
        .present = queue_new_pool(queue),
        .trial = queue_new_pool(queue),
    };
    g_array_set_clear_func(zones->moves, clear_move);
    for (size_t i = 0; i < zones->count; i++)
        zones->of_condo[i] = zone_new(site);
    for (size_t node = 0; node < site->node_count; node++) {
        zones->tenants[node] = g_ptr_array_new();
        bitmap_set(zone_of_node(queue, node)->nodes, node, true);
    }
    struct timeline_walk walk = {0};
    for (const struct release *at = NULL; (at = timeline_next(&queue->holdings, &walk));)
        lodge(zones, at->holding, true);
}

/* Frees it, and puts the heir in its place. */
static void retire(struct zones *zones, struct zone *zone, struct zone *heir)
{
    for (size_t i = 0; i < zones->count; i++)
        if (zones->of_condo[i] == zone)
            zones->of_condo[i] = heir;
    g_queue_remove(&zones->stirred, zone);
    g_tree_destroy(zone->lanes);
    g_array_unref(zone->pledges);
    free(zone->nodes);
    free(zone->licences);
    free(zone);
}

void zones_free(struct queue *queue)
{
    struct zones *zones = queue->zones;
    if (!zones)
        return;
    for (size_t i = 0; i < zones->count; i++) {
        struct zone *zone = zones->of_condo[i];
        for (guint p = 0; zone && p < zone->pledges->len; p++)
            zones_redeem(queue, &g_array_index(zone->pledges, struct pledge, p));
        if (zone)
            retire(zones, zone, NULL);
    }
    for (size_t node = 0; node < queue->site->node_count; node++)
        g_ptr_array_unref(zones->tenants[node]);
    g_ptr_array_unref(zones->warned);
    g_hash_table_destroy(zones->creditors);
    g_array_unref(zones->moves);
    pool_free(zones->left);
    pool_free(zones->present);
    pool_free(zones->trial);
    free(zones->of_condo);
    free(zones->tenants);
    free(zones->node_claims);
    free(zones->lent);
    free(zones->encumbered);
    free(zones->licences);
    free(zones);
}

void zone_stir(struct queue *queue, struct zone *zone)
{
    if (zone->is_stirred || (g_tree_nnodes(zone->lanes) == 0 && zone->pledges->len == 0))
        return;
    zone->is_stirred = true;
    g_queue_push_tail(&queue->zones->stirred, zone);
}

void zones_stir_all(struct queue *queue)
{
    for (size_t i = 0; queue->zones && i < queue->zones->count; i++)
        zone_stir(queue, queue->zones->of_condo[i]);
}

static void absorb(struct queue *queue, struct zone *zone, struct zone *other)
{
    if (other == zone)
        return;
    for (GTreeNode *at = g_tree_node_first(other->lanes); at; at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        lane->zone = zone;
        g_tree_insert(zone->lanes, lane, NULL);
    }
    bitmap_add(zone->nodes, other->nodes);
    zone->is_joined_by_qos |= other->is_joined_by_qos;
    g_array_append_vals(zone->pledges, other->pledges->data, other->pledges->len);
    for (size_t i = 0; i < queue->site->licence_count; i++)
        zone->licences[i] += other->licences[i];
    retire(queue->zones, other, zone);
}

static struct zone *find_zone(struct queue *queue, const struct lane *lane)
{
    if (!queue->zones)
        open_zones(queue);
    const struct demand *demand = shape_demand(lane->shape);
    bool by_qos = lane->terms->outranked_count > 0;
    const struct bitmap *nodes = by_qos ? demand->reach : demand->home;
    struct zone *zone = zone_of_node(queue, bitmap_is_empty(nodes) ? 0 : bitmap_next(nodes, 0));
    BITMAP_FOR_EACH (node, nodes) {
        zone->is_joined_by_qos |= by_qos && zone_of_node(queue, node) != zone;
        absorb(queue, zone, zone_of_node(queue, node));
    }
    return zone;
}

static bool may_part(const struct queue *queue, const struct zone *zone)
{
    if (!zone->is_joined_by_qos || zone->pledges->len > 0)
        return false;
    for (size_t i = 0; i < queue->site->licence_count; i++)
        if (zone->licences[i] > 0)
            return false;
    for (GTreeNode *at = g_tree_node_first(zone->lanes); at; at = g_tree_node_next(at))
        if (((const struct lane *)g_tree_node_key(at))->terms->outranked_count > 0)
            return false;
    return true;
}

void zone_part_if_free(struct queue *queue, struct zone *zone)
{
    struct zones *zones = queue->zones;
    if (!may_part(queue, zone))
        return;
    for (size_t i = 0; i < zones->count; i++)
        if (zones->of_condo[i] == zone)
            zones->of_condo[i] = zone_new(queue->site);
    BITMAP_FOR_EACH (node, zone->nodes)
        bitmap_set(zone_of_node(queue, node)->nodes, node, true);
    for (GTreeNode *at = g_tree_node_first(zone->lanes); at; at = g_tree_node_next(at)) {
        struct lane *lane = g_tree_node_key(at);
        lane->zone = NULL;
        zones_note_arrival(queue, lane);
    }
    retire(zones, zone, NULL);
}

void zones_note_arrival(struct queue *queue, struct lane *lane)
{
    if (!shape_demand(lane->shape)->home && lane->terms->outranked_count == 0)
        return;
    if (!lane->zone)
        lane->zone = find_zone(queue, lane);
    g_tree_insert(lane->zone->lanes, lane, NULL);
    zone_stir(queue, lane->zone);
}

void zones_note_departure(struct queue *queue, struct lane *lane)
{
    if (!lane->zone)
        return;
    zone_stir(queue, lane->zone);
    g_tree_remove(lane->zone->lanes, lane);
}

static struct creditor *find_creditor(const struct queue *queue, uint64_t id)
{
    return g_hash_table_lookup(queue->zones->creditors, GSIZE_TO_POINTER(id));
}

void zones_note_entry(struct queue *queue, struct queue_entry *entry, const struct lane *lane,
                      bool is_queued)
{
    if (!lane->zone)
        return;
    struct creditor *creditor = find_creditor(queue, entry->id);
    if (creditor)
        creditor->entry = is_queued ? entry : NULL;
    if (!is_queued || !lane->is_outrun)
        zone_stir(queue, lane->zone);
}

void zones_note_refusal(struct queue *queue, struct counter *counter)
{
    struct zone *zone = queue->zones ? queue->zones->in_review : NULL;
    if (!zone)
        return;
    zone->is_limited = true;
    size_t mark =
        (size_t)(slot_of_node(queue, bitmap_next(zone->nodes, 0)) - queue->zones->of_condo) + 1;
    counter->stops_zone =
        !counter->stops_zone || counter->stops_zone == mark ? mark : SEVERAL_ZONES;
}

/* Those that the end of a holding may have left room for, in a counter or a licence. */
static void stir_limited(struct queue *queue, const struct holding *holding)
{
    struct zones *zones = queue->zones;
    bool stops_several = false;
    for (size_t i = 0; i < holding->terms->charge_count; i++) {
        struct counter *counter = holding->terms->charges[i].counter;
        if (counter->stops_zone == SEVERAL_ZONES)
            stops_several = true;
        else if (counter->stops_zone)
            zone_stir(queue, zones->of_condo[counter->stops_zone - 1]);
        counter->stops_zone = 0;
    }
    for (size_t i = 0; (stops_several || holding->licence_count > 0) && i < zones->count; i++) {
        struct zone *zone = zones->of_condo[i];
        if ((stops_several && zone->is_limited) ||
            (holding->licence_count > 0 && zone->lacks_licence))
            zone_stir(queue, zone);
    }
}

void zones_insist(struct queue *queue)
{
    struct zones *zones = queue->zones;
    for (size_t i = 0; zones && zones->any_deferred && i < zones->count; i++) {
        struct zone *zone = zones->of_condo[i];
        if (!zone->is_deferred)
            continue;
        zone_stir(queue, zone);
        zone->insists = zone->is_stirred;
    }
}

bool zones_were_reviewed(const struct queue *queue, size_t node)
{
    return queue->zones && zone_of_node(queue, node)->reviewed_in == queue->round.number;
}

bool zones_await_review(const struct queue *queue, size_t node)
{
    return zone_of_node(queue, node)->is_stirred;
}

void zones_note_holding(struct queue *queue, struct holding *holding, bool holds)
{
    if (!queue->zones) {
        if (holds && tenure_is_warned(&holding->tenure))
            open_zones(queue); /* after a restart, so that it can be reprieved */
        return;
    }
    lodge(queue->zones, holding, holds);
    for (size_t i = 0; i < holding->seating.count; i++)
        zone_stir(queue, zone_of_node(queue, holding->seating.seats[i].node));
    if (!holds)
        stir_limited(queue, holding);
}

void zones_note_vacated(struct queue *queue, struct holding *holding, size_t node)
{
    if (!queue->zones)
        return;
    g_ptr_array_remove_fast(queue->zones->tenants[node], holding);
    zone_stir(queue, zone_of_node(queue, node));
}

void queue_warn(struct queue *queue, struct holding *holding, enum notice notice, int64_t due_ms)
{
    zones_note_holding(queue, holding, false);
    holding->tenure.notice = notice;
    holding->tenure.due_ms = due_ms;
    zones_note_holding(queue, holding, true);
}

void zone_pledge(struct queue *queue, struct zone *zone, struct queue_entry *entry,
                 struct pledge pledge)
{
    struct creditor *creditor = find_creditor(queue, pledge.id);
    if (!creditor) {
        creditor = xcalloc(1, sizeof *creditor);
        g_hash_table_insert(queue->zones->creditors, GSIZE_TO_POINTER(pledge.id), creditor);
    }
    creditor->entry = entry;
    creditor->pledges++;
    g_array_append_val(zone->pledges, pledge);
}

void zones_redeem(struct queue *queue, struct pledge *pledge)
{
    if (--find_creditor(queue, pledge->id)->pledges == 0)
        g_hash_table_remove(queue->zones->creditors, GSIZE_TO_POINTER(pledge->id));
    mould_release(pledge->mould);
    free(pledge->nodes);
}

struct queue_entry *zones_find_creditor(const struct queue *queue, uint64_t id)
{
    const struct creditor *creditor = find_creditor(queue, id);
    return creditor ? creditor->entry : NULL;
}

bool zones_bind(const struct queue *queue, const struct lane *lane)
{
    return lane->zone && find_creditor(queue, lane->head->id);
}

bool lane_stays_home(const struct lane *lane)
{
    const struct demand *demand = shape_demand(lane->shape);
    return demand->home && bitmap_equals(demand->home, demand->reach);
}

bool zones_keep_something(const struct queue *queue, const struct demand *demand)
{
    return queue->zones &&
           (demand->licence_count > 0 || bitmap_overlaps(queue->zones->encumbered, demand->reach));
}

/* With no end in sight guests may have the room, since they can be made to leave it. */
static struct amount keep_to_booking(const struct node_claim *node_claim,
                                     const struct demand *demand, size_t node, struct amount room)
{
    if (demand->home && bitmap_has(demand->home, node))
        return node_claim->booked_for == demand ? room : amount_lesser(room, node_claim->spare);
    return node_claim->booked_ms < FOREVER_MS ? amount_lesser(room, node_claim->spare_for_guests)
                                              : room;
}

void zones_narrow(const struct queue *queue, const struct demand *demand, int64_t from_ms,
                  struct pool *view)
{
    const struct zones *zones = queue->zones;
    bool is_now = from_ms <= queue->now_ms;
    int64_t until_ms = holding_end_ms(from_ms, demand->time_limit_s);
    size_t count =
        bitmap_list_common(zones->encumbered, view->roomy, demand->reach, queue->positions);
    for (size_t i = 0; i < count; i++) {
        size_t node = queue->positions[i];
        const struct node_claim *node_claim = &zones->node_claims[node];
        struct amount room = view->free[node];
        if (node_claim->claimed_id && node_claim->only_for != demand)
            room = is_now ? amount_lesser(room, zones->left->free[node])
                          : amount_less(room, node_claim->claimed);
        if (is_now && node_claim_is_crossed(node_claim, until_ms))
            room = keep_to_booking(node_claim, demand, node, room);
        pool_set(view, node, room);
    }
    for (size_t i = 0; i < demand->licence_count; i++)
        pool_add_licences(view, demand->licences[i].position,
                          -zones->licences[demand->licences[i].position]);
}

bool queue_is_claimed(const struct queue *queue, size_t node)
{
    return queue->zones && queue->zones->node_claims[node].claimed_id;
}

struct amount queue_unclaimed(const struct queue *queue, size_t node)
{
    if (!queue_is_claimed(queue, node))
        return queue->pool->free[node];
    return amount_lesser(queue->pool->free[node], queue->zones->left->free[node]);
}

int64_t zones_next_wake_ms(const struct queue *queue)
{
    const struct zones *zones = queue->zones;
    int64_t wake_ms = zones ? zones->wake_ms : 0;
    for (guint i = 0; zones && i < zones->warned->len; i++) {
        const struct holding *holding = zones->warned->pdata[i];
        if (holding->tenure.due_ms > queue->now_ms)
            wake_ms = sooner_ms(wake_ms, holding->tenure.due_ms);
    }
    return wake_ms;
}
