#include "sched/openings.h"

#include "base/macros.h"

void openings_allow(struct queue *queue)
{
    bitmap_assign(queue->allowed, queue->usable);
    bitmap_keep(queue->allowed, queue->pool->roomy);
    bitmap_remove(queue->allowed, queue->kept_back);
    bitmap_remove(queue->allowed, queue->pass.closed);
}

static void note_reservation(struct queue *queue, const struct reservation *reservation)
{
    if (!reservation->start_ms || reservation->end_ms <= queue->now_ms)
        return;
    for (size_t i = 0; i < reservation->seating.count; i++) {
        size_t node = reservation->seating.seats[i].node;
        if (!bitmap_has(queue->allowed, node))
            continue;
        struct opening *opening = &queue->openings[queue->opening_of[node]];
        if (opening->reserved_ms && opening->reserved_ms <= reservation->start_ms)
            continue;
        opening->reserved_ms = reservation->start_ms;
        opening->spare = amount_lesser(opening->now, reservation->spare[i]);
    }
}

static void list_openings(struct queue *queue)
{
    openings_allow(queue);
    queue->opening_count = 0;
    BITMAP_FOR_EACH (node, queue->allowed) {
        struct amount room = queue->pool->free[node];
        queue->opening_of[node] = queue->opening_count;
        queue->openings[queue->opening_count++] = (struct opening){node, room, room};
    }
    for (size_t i = 0; i < LESSER(queue->planned, queue->pass.honoured); i++)
        note_reservation(queue, &queue->reservations[i]);
}

/* `nodes` is NULL for all. */
static struct offer sum_up(const struct queue *queue, const struct bitmap *nodes)
{
    struct offer offer = {.as_of = queue->room_version};
    int64_t latest_ms = queue->now_ms;
    for (size_t i = 0; i < queue->opening_count; i++) {
        const struct opening *opening = &queue->openings[i];
        if (nodes && !bitmap_has(nodes, opening->node))
            continue;
        need_offer_node(&offer.brief, &opening->now);
        need_offer_node(&offer.lasting, &opening->spare);
        latest_ms = GREATER(latest_ms, opening->reserved_ms);
    }
    offer.brief.of[NEED_SECONDS] = need_clamp((latest_ms - queue->now_ms) / 1000);
    offer.lasting.of[NEED_SECONDS] = INT32_MAX;
    return offer;
}

void openings_survey(struct queue *queue, struct turf *turf)
{
    if (queue->offer.as_of != queue->room_version) {
        list_openings(queue);
        queue->offer = sum_up(queue, NULL);
    }
    if (turf && turf->offer.as_of != queue->room_version)
        turf->offer = sum_up(queue, turf->mould->demand->reach);
}

bool openings_might_seat(const struct queue *queue, const struct mould *mould)
{
    int64_t end_ms = holding_end_ms(queue->now_ms, mould->demand->time_limit_s);
    struct yield yield = {0};
    for (size_t i = 0; i < queue->opening_count; i++) {
        const struct opening *opening = &queue->openings[i];
        const struct amount *room = end_ms > opening->reserved_ms ? &opening->spare : &opening->now;
        if (room->cpus < mould->on_each_node.cpus ||
            !bitmap_has(mould->demand->reach, opening->node))
            continue;
        yield_count_node(&yield, mould, room, 1);
        if (yield_is_enough(&yield, mould))
            return true;
    }
    return false;
}
