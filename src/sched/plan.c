#include "sched/plan.h"

#include "base/alloc.h"
#include "sched/charges.h"
#include "sched/closeness.h"
#include "sched/estates.h"
#include "sched/work.h"

enum {
    /* Windows may repeat for ever, and a job may fit between none of them. */
    MOST_WINDOW_CHANGES = 200,
    MANY_HOLDINGS = 1000,
};

bool plan_is_dear(const struct queue *queue)
{
    return queue->pace.slice_work && g_tree_nnodes(queue->holdings) > MANY_HOLDINGS;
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
    if (estates_keep_something(queue, demand)) {
        pool = open_view(queue, pool);
        estates_narrow(queue, demand, from_ms, queue->view);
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

/* A walk forward in time, with queue->future as the pool. */
struct sweep {
    struct queue *queue;
    struct reservation *reservation;
    size_t earlier; /* the reservations that it must not delay */
    int64_t at_ms;
    GTreeNode *next; /* of the holdings, to end; NULL once all have */
    size_t window_changes;
    struct yield yield;
    struct closeness closeness;
    struct bitmap *useful; /* the nodes that add to the yield */
    bool gained;           /* since the last try */

    size_t steps;
    size_t next_try; /* a number of steps */
    int64_t failed_work;
};

static void count_node(struct sweep *sweep, size_t node, int sign)
{
    struct yield yield =
        yield_of_room(sweep->reservation->lane->shape->mould, &sweep->queue->future->free[node]);
    if (!yield.nodes)
        return;
    yield_add(&sweep->yield, yield, sign);
    closeness_add(&sweep->closeness, node, sign * yield.cpus);
    bitmap_set(sweep->useful, node, true);
}

static bool is_of_use(const struct sweep *sweep, size_t node)
{
    return bitmap_has(sweep->reservation->demand->reach, node) &&
           bitmap_has(sweep->queue->usable, node);
}

static void release_next(struct sweep *sweep)
{
    struct pool *future = sweep->queue->future;
    const struct holding *holding = g_tree_node_key(sweep->next);
    sweep->next = g_tree_node_next(sweep->next);
    sweep->queue->work += WORK_TO_VISIT_HOLDING;
    for (size_t i = 0; i < holding->seating.count; i++) {
        const struct seat *seat = &holding->seating.seats[i];
        if (!is_of_use(sweep, seat->node))
            continue;
        count_node(sweep, seat->node, -1);
        pool_give_back(future, seat->node, seat->amount);
        count_node(sweep, seat->node, 1);
        sweep->gained |= bitmap_has(sweep->useful, seat->node);
    }
    for (size_t i = 0; i < holding->licence_count; i++)
        pool_add_licences(future, holding->licences[i].position, holding->licences[i].count);
    sweep->gained |= holding->licence_count > 0;
}

static int64_t next_release_ms(const struct sweep *sweep)
{
    return sweep->next ? ((const struct holding *)g_tree_node_key(sweep->next))->end_ms : 0;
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
    int64_t other_ms = next_other_change_ms(sweep);
    sweep->at_ms = sooner_ms(next_release_ms(sweep), other_ms);
    if (sweep->at_ms == other_ms) {
        sweep->gained = true;
        sweep->window_changes++;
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
    const struct lane *lane = reservation->lane;
    if (!reservation->licences_only && !closeness_is_enough(&sweep->closeness, lane->shape->mould))
        return false;
    bitmap_assign(queue->allowed,
                  reservation->demand->kind == DEMAND_PLAIN ? sweep->useful : queue->usable);
    const struct pool *view =
        plan_view(queue, queue->future, reservation->demand, sweep->at_ms, sweep->earlier);
    if (!place_licences(reservation->demand, view, NULL))
        return false;
    if (!reservation->licences_only &&
        !charges_place(queue, lane, view, queue->allowed, &reservation->seating))
        return false;
    book(reservation, view, sweep->at_ms);
    return true;
}

/* Once the tries have cost much, they come further and further apart. The last chance is never
 * skipped, nor the last by the start that the lane had before, so no reservation slips for this. */
static bool is_worth_a_try(const struct sweep *sweep)
{
    if (sweep->steps >= sweep->next_try)
        return true;
    int64_t next_ms = sooner_ms(next_release_ms(sweep), next_other_change_ms(sweep));
    int64_t had_ms = sweep->reservation->lane->reserved_ms;
    return !next_ms || (sweep->at_ms <= had_ms && had_ms < next_ms);
}

static bool try_now(struct sweep *sweep)
{
    struct queue *queue = sweep->queue;
    const struct reservation *reservation = sweep->reservation;
    if (!sweep->gained || !(reservation->licences_only ||
                            yield_is_enough(&sweep->yield, reservation->lane->shape->mould)))
        return false;
    sweep->steps++;
    if (!is_worth_a_try(sweep))
        return false;
    sweep->gained = false;
    int64_t before = queue->work;
    if (fits_now(sweep))
        return true;
    sweep->failed_work += queue->work - before + WORK_TO_TRY_PLACING;
    if (queue->pace.long_work && sweep->failed_work > queue->pace.long_work)
        sweep->next_try = sweep->steps + sweep->steps / 2;
    return false;
}

static void work_out(struct queue *queue, size_t position)
{
    struct reservation *reservation = &queue->reservations[position];
    AUTO_CLOSENESS struct closeness closeness = closeness_new(queue->site, reservation->demand);
    AUTO_FREE struct bitmap *useful = bitmap_new(queue->site->node_count);
    struct sweep sweep = {queue,
                          reservation,
                          position,
                          queue->now_ms,
                          g_tree_node_first(queue->holdings),
                          .closeness = closeness,
                          .useful = useful,
                          .gained = true};
    pool_assign(queue->future, queue->pool);
    size_t count = bitmap_list_common(queue->pool->roomy, queue->usable, reservation->demand->reach,
                                      queue->positions);
    for (size_t i = 0; i < count; i++)
        count_node(&sweep, queue->positions[i], 1);
    queue->work += (int64_t)count * WORK_TO_JUDGE_NODE;
    reservation->start_ms = 0;
    reservation->seating.count = 0;
    do
        release_due(&sweep);
    while (!try_now(&sweep) && advance(&sweep));
    queue->counts.plans++;
}

bool plan_work_out(struct queue *queue)
{
    if (queue->planned >= queue->pass.honoured)
        return false;
    while (queue->planned < queue->pass.honoured)
        work_out(queue, queue->planned++);
    queue->room_version++;
    return true;
}

static int compare_seats(const void *a, const void *b)
{
    return COMPARE(((const struct seat *)a)->node, ((const struct seat *)b)->node);
}

/* False if there was not enough. */
static bool take_from_spare(struct reservation *reservation, const struct holding *holding)
{
    const struct seating *reserved = &reservation->seating;
    for (size_t i = 0; i < holding->seating.count && reserved->count > 0; i++) {
        const struct seat *taken = &holding->seating.seats[i];
        const struct seat *seat =
            bsearch(taken, reserved->seats, reserved->count, sizeof *seat, compare_seats);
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
