#include "sched/claims/booking.h"

#include "base/alloc.h"
#include "sched/queue/charges.h"
#include "sched/queue/gains.h"
#include "sched/queue/plan.h"
#include "sched/queue/work.h"

struct vacating {
    int64_t at_ms;
    const struct seat *seat;
    bool only_cpus_are_promised;
};

static int compare_releases(const void *a, const void *b)
{
    return COMPARE(((const struct vacating *)a)->at_ms, ((const struct vacating *)b)->at_ms);
}

static void add_release(const struct claim_attempt *attempt, const struct holding *holding,
                        const struct seat *seat, GArray *releases)
{
    if (holding->promised == FATE_LEAVES)
        return;
    int64_t at_ms = claim_outranks(attempt, holding, seat) ? 0 : holding->end_ms;
    struct vacating release = {GREATER(at_ms, attempt->queue->now_ms), seat,
                               holding->promised == FATE_PAUSES};
    g_array_append_val(releases, release);
}

static GArray *list_releases(const struct claim_attempt *attempt, const GPtrArray *claims)
{
    GArray *releases = g_array_new(false, false, sizeof(struct vacating));
    BITMAP_FOR_EACH (node, attempt->nodes) {
        const GPtrArray *tenants = attempt->queue->zones->tenants[node];
        for (guint i = 0; i < tenants->len; i++)
            add_release(attempt, tenants->pdata[i], holding_seat_on(tenants->pdata[i], node),
                        releases);
    }
    for (guint i = 0; i < claims->len; i++) {
        const struct holding *claim = claims->pdata[i];
        for (size_t s = 0; s < claim->seating.count; s++)
            if (bitmap_has(attempt->nodes, claim->seating.seats[s].node))
                add_release(attempt, claim, &claim->seating.seats[s], releases);
    }
    g_array_sort(releases, compare_releases);
    attempt->queue->work += WORK_TO_VISIT_HOLDING * (int64_t)releases->len;
    return releases;
}

static void book_node(const struct claim_attempt *attempt, const struct queue_entry *entry,
                      size_t node, int64_t at_ms, struct amount spare)
{
    struct zones *zones = attempt->queue->zones;
    struct node_claim *node_claim = &zones->node_claims[node];
    node_claim->booked_for = lane_demand(attempt->queue, attempt->lane);
    node_claim->booked_id = entry->id;
    node_claim->booked_ms = at_ms;
    node_claim->booked_as_owner = attempt->as_owner;
    node_claim->spare = spare;
    bitmap_set(zones->encumbered, node, true);
}

static bool try_at(const struct claim_attempt *attempt, const struct queue_entry *entry,
                   const struct bitmap *useful, int64_t at_ms)
{
    struct queue *queue = attempt->queue;
    struct pool *trial = queue->zones->trial;
    const struct demand *demand = lane_demand(queue, attempt->lane);
    bitmap_assign(queue->allowed, demand->kind == DEMAND_PLAIN ? useful : attempt->nodes);
    BITMAP_FOR_EACH (node, queue->allowed)
        pool_set(trial, node, queue->future->free[node]);
    if (queue->windows) {
        struct window_query query = plan_window_query(queue, demand, at_ms);
        windows_narrow(queue->windows, &query, queue->allowed, trial);
    }
    if (!charges_place(queue, attempt->lane, trial, queue->allowed, &queue->trial))
        return false;
    if (queue->policy == SITE_POLICY_FCFS) {
        BITMAP_FOR_EACH (node, attempt->nodes)
            book_node(attempt, entry, node, queue->now_ms, (struct amount){0});
        return true;
    }
    for (size_t i = 0; i < queue->trial.count; i++) {
        const struct seat *seat = &queue->trial.seats[i];
        book_node(attempt, entry, seat->node, at_ms,
                  amount_less(trial->free[seat->node], seat->amount));
    }
    return true;
}

bool booking_make(const struct claim_attempt *attempt, const struct queue_entry *entry,
                  const GPtrArray *claims)
{
    struct queue *queue = attempt->queue;
    g_autoptr(GArray) releases = list_releases(attempt, claims);
    BITMAP_FOR_EACH (node, attempt->nodes)
        pool_set(queue->future, node, queue->zones->left->free[node]);
    AUTO_GAINS struct gains gains = gains_new(queue, attempt->lane, attempt->nodes);
    for (guint i = 0; i < releases->len; i++) {
        const struct vacating *release = &g_array_index(releases, struct vacating, i);
        struct amount amount = release->seat->amount;
        amount.cpus = release->only_cpus_are_promised ? 0 : amount.cpus;
        gains_give_back(&gains, release->seat->node, amount);
        int64_t next_ms = i + 1 < releases->len ? release[1].at_ms : 0;
        gains.has_grown |= queue->windows != NULL;
        if (next_ms == release->at_ms ||
            !gains_are_worth_a_try(&gains, release->at_ms, next_ms, attempt->lane->booked_ms))
            continue;
        if (try_at(attempt, entry, gains.useful, release->at_ms)) {
            attempt->lane->booked_ms = release->at_ms;
            return true;
        }
        gains_note_failure(&gains);
    }
    return false;
}

void booking_note(struct zones *zones, const struct holding *claim)
{
    for (size_t i = 0; i < claim->seating.count; i++) {
        struct node_claim *node_claim = &zones->node_claims[claim->seating.seats[i].node];
        if (node_claim_is_crossed(node_claim, claim->end_ms))
            node_claim->spare = amount_less(node_claim->spare, claim->seating.seats[i].amount);
    }
}

void booking_count_guests(struct zones *zones, const struct bitmap *nodes)
{
    BITMAP_FOR_EACH (node, nodes) {
        struct node_claim *node_claim = &zones->node_claims[node];
        if (!node_claim->booked_as_owner)
            node_claim->booked_for = NULL; /* a QOS has its turn in the ordinary pass for that */
        node_claim->spare_for_guests = node_claim->spare;
        for (guint i = 0; node_claim->booked_for && i < zones->tenants[node]->len; i++) {
            const struct holding *holding = zones->tenants[node]->pdata[i];
            const struct seat *seat = holding_seat_on(holding, node);
            if (seat->as_guest && holding->promised == FATE_STAYS &&
                node_claim_is_crossed(node_claim, holding->end_ms))
                node_claim->spare_for_guests =
                    amount_less(node_claim->spare_for_guests, seat->amount);
        }
    }
}
