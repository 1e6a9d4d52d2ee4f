#include "sched/queue/sweep.h"

#include "base/alloc.h"
#include "base/time_units.h"
#include "sched/queue/charges.h"
#include "sched/queue/gains.h"
#include "sched/queue/plan.h"
#include "sched/queue/work.h"

/* Windows may repeat for ever, and a job may fit between none of them. */
enum {
    MOST_WINDOW_CHANGES = 200
};

struct sweep {
    struct queue *queue;
    struct reservation *reservation;
    size_t earlier; /* the reservations that it must not delay */
    int64_t at_ms;
    struct timeline_walk walk;
    const struct release *next; /* NULL once all holdings have ended */
    int64_t other_ms;           /* see next_other_change_ms */
    const struct bitmap *nodes; /* those in service that it could use */
    size_t window_changes;
    struct gains *gains;
};

static void release_seat(struct sweep *sweep, size_t node, struct amount amount)
{
    sweep->queue->work += WORK_TO_GLANCE_AT_HOLDING;
    if (bitmap_has(sweep->nodes, node))
        gains_give_back(sweep->gains, node, amount);
}

static void release_next(struct sweep *sweep)
{
    const struct release *release = sweep->next;
    sweep->next = timeline_next(&sweep->queue->holdings, &sweep->walk);
    if (release->node != SITE_NOT_FOUND) {
        release_seat(sweep, release->node, release->amount);
        return;
    }
    const struct holding *holding = release->holding;
    sweep->queue->work += WORK_TO_VISIT_HOLDING;
    for (size_t i = 0; i < holding->seating.count; i++)
        release_seat(sweep, holding->seating.seats[i].node, holding->seating.seats[i].amount);
    for (size_t i = 0; i < holding->licence_count; i++)
        pool_add_licences(sweep->queue->future, holding->licences[i].position,
                          holding->licences[i].count);
    sweep->gains->has_grown |= holding->licence_count > 0;
}

static int64_t next_release_ms(const struct sweep *sweep)
{
    return sweep->next ? sweep->next->end_ms : 0;
}

/* Jobs with no limit go one at a time, or each new one would find the same room spare. */
static void release_due(struct sweep *sweep)
{
    while (sweep->next && next_release_ms(sweep) <= sweep->at_ms) {
        bool unlimited = next_release_ms(sweep) >= FOREVER_MS;
        release_next(sweep);
        if (unlimited)
            return;
    }
}

/* When an earlier reservation next ends, or a window next changes. */
static int64_t next_other_change_ms(const struct sweep *sweep)
{
    const struct queue *queue = sweep->queue;
    int64_t next_ms = 0;
    if (queue->windows && sweep->window_changes < MOST_WINDOW_CHANGES && sweep->at_ms < FOREVER_MS)
        next_ms = windows_next_change_ms(queue->windows, sweep->at_ms);
    for (size_t i = 0; i < sweep->earlier; i++) {
        int64_t end_ms = queue->reservations[i].end_ms;
        if (queue->reservations[i].start_ms && end_ms > sweep->at_ms && end_ms < 2 * FOREVER_MS)
            next_ms = sooner_ms(next_ms, end_ms);
    }
    return next_ms;
}

static bool advance(struct sweep *sweep)
{
    sweep->at_ms = sooner_ms(next_release_ms(sweep), sweep->other_ms);
    if (sweep->at_ms == sweep->other_ms) {
        sweep->gains->has_grown = true;
        sweep->window_changes++;
        sweep->other_ms = next_other_change_ms(sweep);
    }
    return sweep->at_ms != 0;
}

static void book(struct reservation *reservation, const struct pool *view, int64_t start_ms)
{
    const struct demand *demand = reservation->demand;
    const struct seating *seating = &reservation->seating;
    reservation->lane->reserved_ms = reservation->start_ms = start_ms;
    reservation->end_ms = holding_end_ms(start_ms, demand->time_limit_s);
    reservation->spare = xrealloc(reservation->spare, seating->count, sizeof *reservation->spare);
    for (size_t i = 0; i < seating->count; i++)
        reservation->spare[i] =
            amount_less(view->free[seating->seats[i].node], seating->seats[i].amount);
    for (size_t i = 0; i < demand->licence_count; i++) {
        size_t licence = demand->licences[i].position;
        reservation->spare_licences[licence] = view->licences[licence] - demand->licences[i].count;
    }
}

static bool fits_now(struct sweep *sweep)
{
    struct queue *queue = sweep->queue;
    struct reservation *reservation = sweep->reservation;
    const struct demand *demand = reservation->demand;
    bitmap_assign(queue->allowed,
                  demand->kind == DEMAND_PLAIN ? sweep->gains->useful : queue->usable);
    const struct pool *view = plan_view(queue, queue->future, demand, sweep->at_ms, sweep->earlier);
    if (!place_licences(demand, view, NULL))
        return false;
    if (!reservation->licences_only &&
        !charges_place(queue, reservation->lane, view, queue->allowed, &reservation->seating))
        return false;
    book(reservation, view, sweep->at_ms);
    return true;
}

static bool try_now(struct sweep *sweep)
{
    const struct reservation *reservation = sweep->reservation;
    if (reservation->licences_only) {
        bool has_grown = sweep->gains->has_grown;
        sweep->gains->has_grown = false;
        return has_grown && fits_now(sweep);
    }
    int64_t next_ms = sooner_ms(next_release_ms(sweep), sweep->other_ms);
    if (!gains_are_worth_a_try(sweep->gains, sweep->at_ms, next_ms, reservation->lane->reserved_ms))
        return false;
    if (fits_now(sweep))
        return true;
    gains_note_failure(sweep->gains);
    return false;
}

void sweep_for_reservation(struct queue *queue, size_t position)
{
    struct reservation *reservation = &queue->reservations[position];
    AUTO_FREE struct bitmap *nodes = bitmap_copy(reservation->demand->reach);
    bitmap_keep(nodes, queue->usable);
    if (reservation->licences_only)
        bitmap_clear(nodes);
    pool_assign(queue->future, queue->pool);
    AUTO_GAINS struct gains gains = gains_new(queue, reservation->lane, nodes);
    struct sweep sweep = {queue,         reservation,    position,
                          queue->now_ms, .nodes = nodes, .gains = &gains};
    sweep.next = timeline_next(&queue->holdings, &sweep.walk);
    sweep.other_ms = next_other_change_ms(&sweep);
    reservation->start_ms = 0;
    reservation->seating.count = 0;
    do
        release_due(&sweep);
    while (!try_now(&sweep) && advance(&sweep));
    queue->counts.plans++;
}
