#include "sched/booking.h"

#include "base/alloc.h"
#include "sched/charges.h"
#include "sched/gains.h"
#include "sched/plan.h"
#include "sched/work.h"

struct vacating {
    int64_t at_ms;
    const struct seat *seat;
    bool only_cpus_are_promised;
};

static int compare_releases(const void *a, const void *b)
{
    return COMPARE(((const struct vacating *)a)->at_ms, ((const struct vacating *)b)->at_ms);
}

static void add_release(const struct suit *suit, const struct holding *holding,
                        const struct seat *seat, GArray *releases)
{
    if (holding->promised == FATE_LEAVES)
        return;
    int64_t at_ms = suit_outranks(suit, holding, seat) ? 0 : holding->end_ms;
    struct vacating release = {GREATER(at_ms, suit->queue->now_ms), seat,
                               holding->promised == FATE_PAUSES};
    g_array_append_val(releases, release);
}

static GArray *list_releases(const struct suit *suit, const GPtrArray *claims)
{
    GArray *releases = g_array_new(false, false, sizeof(struct vacating));
    BITMAP_FOR_EACH (node, suit->nodes) {
        const GPtrArray *tenants = suit->queue->estates->tenants[node];
        for (guint i = 0; i < tenants->len; i++)
            add_release(suit, tenants->pdata[i], holding_seat_on(tenants->pdata[i], node),
                        releases);
    }
    for (guint i = 0; i < claims->len; i++) {
        const struct holding *claim = claims->pdata[i];
        for (size_t s = 0; s < claim->seating.count; s++)
            if (bitmap_has(suit->nodes, claim->seating.seats[s].node))
                add_release(suit, claim, &claim->seating.seats[s], releases);
    }
    g_array_sort(releases, compare_releases);
    suit->queue->work += WORK_TO_VISIT_HOLDING * (int64_t)releases->len;
    return releases;
}

static void book_node(const struct suit *suit, const struct queue_entry *entry, size_t node,
                      int64_t at_ms, struct amount spare)
{
    struct estates *estates = suit->queue->estates;
    struct lien *lien = &estates->liens[node];
    lien->booked_for = lane_demand(suit->queue, suit->lane);
    lien->booked_id = entry->id;
    lien->booked_ms = at_ms;
    lien->booked_as_owner = suit->as_owner;
    lien->spare = spare;
    bitmap_set(estates->encumbered, node, true);
}

static bool try_at(const struct suit *suit, const struct queue_entry *entry,
                   const struct bitmap *useful, int64_t at_ms)
{
    struct queue *queue = suit->queue;
    struct pool *trial = queue->estates->trial;
    const struct demand *demand = lane_demand(queue, suit->lane);
    bitmap_assign(queue->allowed, demand->kind == DEMAND_PLAIN ? useful : suit->nodes);
    BITMAP_FOR_EACH (node, queue->allowed)
        pool_set(trial, node, queue->future->free[node]);
    if (queue->windows) {
        struct window_query query = plan_window_query(queue, demand, at_ms);
        windows_narrow(queue->windows, &query, queue->allowed, trial);
    }
    if (!charges_place(queue, suit->lane, trial, queue->allowed, &queue->trial))
        return false;
    if (queue->policy == SITE_POLICY_FCFS) {
        BITMAP_FOR_EACH (node, suit->nodes)
            book_node(suit, entry, node, queue->now_ms, (struct amount){0});
        return true;
    }
    for (size_t i = 0; i < queue->trial.count; i++) {
        const struct seat *seat = &queue->trial.seats[i];
        book_node(suit, entry, seat->node, at_ms,
                  amount_less(trial->free[seat->node], seat->amount));
    }
    return true;
}

bool booking_make(const struct suit *suit, const struct queue_entry *entry, const GPtrArray *claims)
{
    struct queue *queue = suit->queue;
    g_autoptr(GArray) releases = list_releases(suit, claims);
    BITMAP_FOR_EACH (node, suit->nodes)
        pool_set(queue->future, node, queue->estates->left->free[node]);
    AUTO_GAINS struct gains gains = gains_new(queue, suit->lane, suit->nodes);
    for (guint i = 0; i < releases->len; i++) {
        const struct vacating *release = &g_array_index(releases, struct vacating, i);
        struct amount amount = release->seat->amount;
        amount.cpus = release->only_cpus_are_promised ? 0 : amount.cpus;
        gains_give_back(&gains, release->seat->node, amount);
        int64_t next_ms = i + 1 < releases->len ? release[1].at_ms : 0;
        gains.has_grown |= queue->windows != NULL;
        if (next_ms == release->at_ms ||
            !gains_are_worth_a_try(&gains, release->at_ms, next_ms, suit->lane->booked_ms))
            continue;
        if (try_at(suit, entry, gains.useful, release->at_ms)) {
            suit->lane->booked_ms = release->at_ms;
            return true;
        }
        gains_note_failure(&gains);
    }
    return false;
}

void booking_note(struct estates *estates, const struct holding *claim)
{
    for (size_t i = 0; i < claim->seating.count; i++) {
        struct lien *lien = &estates->liens[claim->seating.seats[i].node];
        if (lien_is_crossed(lien, claim->end_ms))
            lien->spare = amount_less(lien->spare, claim->seating.seats[i].amount);
    }
}

void booking_count_guests(struct estates *estates, const struct bitmap *nodes)
{
    BITMAP_FOR_EACH (node, nodes) {
        struct lien *lien = &estates->liens[node];
        if (!lien->booked_as_owner)
            lien->booked_for = NULL; /* a QOS has its turn in the ordinary pass for that */
        lien->spare_for_guests = lien->spare;
        for (guint i = 0; lien->booked_for && i < estates->tenants[node]->len; i++) {
            const struct holding *holding = estates->tenants[node]->pdata[i];
            const struct seat *seat = holding_seat_on(holding, node);
            if (seat->as_guest && holding->promised == FATE_STAYS &&
                lien_is_crossed(lien, holding->end_ms))
                lien->spare_for_guests = amount_less(lien->spare_for_guests, seat->amount);
        }
    }
}
