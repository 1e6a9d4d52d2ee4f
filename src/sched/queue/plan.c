#include "sched/queue/plan.h"

#include "base/alloc.h"
#include "sched/claims/zones.h"
#include "sched/queue/sweep.h"
#include "sched/queue/work.h"

enum {
    MANY_HOLDINGS = 1000
};

bool plan_is_dear(const struct queue *queue)
{
    return queue->pace.slice_work && queue->holdings.count > MANY_HOLDINGS;
}

void plan_forget(struct queue *queue, size_t kept)
{
    queue->planned = LESSER(queue->planned, kept);
}

void plan_honour(struct queue *queue, struct lane *lane, bool licences_only)
{
    size_t at = queue->pass.honoured++;
    if (at == queue->reservation_room) {
        queue->reservations =
            xgrow(queue->reservations, queue->reservation_room++, sizeof *queue->reservations);
        queue->reservations[at] = (struct reservation){
            .spare_licences = xcalloc(queue->site->licence_count, sizeof(int64_t))};
    }
    struct reservation *reservation = &queue->reservations[at];
    const struct demand *demand = lane_demand(queue, lane);
    /* One that is past waits for a job that overruns, and another may have come due since. */
    if (reservation->lane != lane || reservation->demand != demand ||
        reservation->licences_only != licences_only ||
        (reservation->start_ms && reservation->start_ms <= queue->now_ms))
        plan_forget(queue, at);
    reservation->lane = lane;
    reservation->demand = demand;
    reservation->licences_only = licences_only;
    queue->room_version += at < queue->planned;
}

bool reservation_overlaps(const struct reservation *reservation, int64_t from_ms, int64_t until_ms)
{
    return reservation->start_ms && from_ms < reservation->end_ms &&
           (until_ms > reservation->start_ms || until_ms >= FOREVER_MS);
}

struct window_query plan_window_query(const struct queue *queue, const struct demand *demand,
                                      int64_t from_ms)
{
    /* A start that is not known might be at any moment. */
    if (from_ms >= FOREVER_MS)
        from_ms = queue->now_ms;
    return (struct window_query){
        demand->window, from_ms, holding_end_ms(from_ms, demand->time_limit_s),
        (struct holding *const *)queue->insiders->pdata, queue->insiders->len};
}

static void keep_to_spare(struct pool *view, const struct reservation *reservation)
{
    for (size_t i = 0; i < reservation->seating.count; i++) {
        size_t node = reservation->seating.seats[i].node;
        if (bitmap_has(view->roomy, node))
            pool_set(view, node, amount_lesser(view->free[node], reservation->spare[i]));
    }
    for (size_t i = 0; i < reservation->demand->licence_count; i++) {
        size_t licence = reservation->demand->licences[i].position;
        pool_add_licences(
            view, licence,
            LESSER(reservation->spare_licences[licence] - view->licences[licence], 0));
    }
}

static struct pool *open_view(struct queue *queue, const struct pool *pool)
{
    if (pool != queue->view)
        pool_assign_some(queue->view, pool, queue->allowed);
    return queue->view;
}

const struct pool *plan_view(struct queue *queue, const struct pool *pool,
                             const struct demand *demand, int64_t from_ms, size_t count)
{
    if (queue->windows) {
        struct window_query query = plan_window_query(queue, demand, from_ms);
        if (windows_take_cpus(queue->windows)) {
            pool_assign(queue->view, pool);
            pool = queue->view;
        }
        windows_narrow(queue->windows, &query, queue->allowed, queue->view);
    } else if (demand->window) {
        bitmap_clear(queue->allowed);
    }
    if (zones_keep_something(queue, demand)) {
        pool = open_view(queue, pool);
        zones_narrow(queue, demand, from_ms, queue->view);
    }
    int64_t until_ms = holding_end_ms(from_ms, demand->time_limit_s);
    for (size_t i = 0; i < count; i++) {
        if (!reservation_overlaps(&queue->reservations[i], from_ms, until_ms))
            continue;
        pool = open_view(queue, pool);
        keep_to_spare(queue->view, &queue->reservations[i]);
        queue->work += (int64_t)queue->reservations[i].seating.count * WORK_TO_GLANCE_AT_NODE;
    }
    return pool;
}

bool plan_is_shut_out(struct queue *queue, const struct lane *lane)
{
    const struct demand *demand = lane_demand(queue, lane);
    if (!queue->windows)
        return demand->window != NULL;
    struct window_query query = plan_window_query(queue, demand, queue->now_ms);
    query.insider_count = 0;
    bitmap_assign(queue->allowed, queue->usable);
    bool takes_cpus = windows_take_cpus(queue->windows);
    if (takes_cpus)
        pool_assign(queue->view, queue->empty);
    windows_narrow(queue->windows, &query, queue->allowed, queue->view);
    if (!takes_cpus && bitmap_equals(queue->allowed, queue->usable))
        return false;
    return !place(demand, takes_cpus ? queue->view : queue->empty, queue->allowed, NULL);
}

bool plan_work_out(struct queue *queue)
{
    if (queue->planned >= queue->pass.honoured)
        return false;
    while (queue->planned < queue->pass.honoured)
        sweep_for_reservation(queue, queue->planned++);
    queue->room_version++;
    return true;
}

/* False if there was not enough. */
static bool take_from_spare(struct reservation *reservation, const struct holding *holding)
{
    const struct seating *reserved = &reservation->seating;
    for (size_t i = 0; i < holding->seating.count && reserved->count > 0; i++) {
        const struct seat *taken = &holding->seating.seats[i];
        const struct seat *seat =
            bsearch(taken, reserved->seats, reserved->count, sizeof *seat, seat_compare);
        if (!seat)
            continue;
        struct amount *spare = &reservation->spare[seat - reserved->seats];
        if (!amount_covers(*spare, taken->amount))
            return false;
        *spare = amount_less(*spare, taken->amount);
    }
    for (size_t i = 0; i < holding->licence_count; i++)
        reservation->spare_licences[holding->licences[i].position] -= holding->licences[i].count;
    for (size_t i = 0; i < reservation->demand->licence_count; i++)
        if (reservation->spare_licences[reservation->demand->licences[i].position] < 0)
            return false;
    return true;
}

size_t plan_note_holding(struct queue *queue, const struct holding *holding)
{
    size_t standing = 0;
    for (; standing < queue->planned; standing++) {
        struct reservation *reservation = &queue->reservations[standing];
        if (reservation_overlaps(reservation, queue->now_ms, holding->end_ms) &&
            !take_from_spare(reservation, holding))
            break;
    }
    return standing;
}

void plan_free(struct queue *queue)
{
    for (size_t i = 0; i < queue->reservation_room; i++) {
        seating_free(&queue->reservations[i].seating);
        free(queue->reservations[i].spare);
        free(queue->reservations[i].headroom.nodes);
        free(queue->reservations[i].spare_licences);
    }
    free(queue->reservations);
}
