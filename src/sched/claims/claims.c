#include "sched/claims/claims.h"

#include "base/time_units.h"
#include "sched/claims/eviction_risk.h"
#include "sched/claims/zone_review.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"
#include "sched/queue/round.h"

static void follow_time(struct queue *queue)
{
    struct zones *zones = queue->zones;
    if (!zones->wake_ms || zones->wake_ms > queue->now_ms)
        return;
    zones->wake_ms = 0;
    for (size_t i = 0; i < zones->count; i++) {
        struct zone *zone = zones->of_condo[i];
        if (zone->wake_ms && zone->wake_ms <= queue->now_ms)
            zone_stir(queue, zone);
        else
            zones->wake_ms = sooner_ms(zones->wake_ms, zone->wake_ms);
    }
}

/* The ordinary pass has found no idle room for its jobs. */
static struct zone *find_deferred(const struct queue *queue)
{
    struct zones *zones = queue->zones;
    if (!zones->any_deferred || !queue->pass.finished)
        return NULL;
    for (size_t i = 0; i < zones->count; i++)
        if (zones->of_condo[i]->is_deferred)
            return zones->of_condo[i];
    zones->any_deferred = false;
    return NULL;
}

/* While its nodes are out of reach, as just after a restart, no claim on them can be judged. One
 * that is put off until the next round may still stand. */
static bool is_unwanted(const struct queue *queue, const struct holding *holding)
{
    if (holding->tenure.due_ms > queue->now_ms)
        return false;
    for (size_t i = 0; i < holding->seating.count; i++)
        if (!bitmap_has(queue->usable, holding->seating.seats[i].node) ||
            zones_await_review(queue, holding->seating.seats[i].node))
            return false;
    return true;
}

/* In a long round each is reviewed once. */
static struct zone *take_stirred(struct queue *queue)
{
    for (GList *link = queue->zones->stirred.head; link; link = link->next) {
        struct zone *zone = link->data;
        if (zone->reviewed_in == queue->round.number)
            continue;
        g_queue_delete_link(&queue->zones->stirred, link);
        return zone;
    }
    return NULL;
}

static void find_moves(struct queue *queue)
{
    struct zones *zones = queue->zones;
    if (!round_go_on(queue) || queue_presses_on(queue))
        return;
    follow_time(queue);
    while (zones->moves->len == 0 && !queue_is_interrupted(queue)) {
        struct zone *zone = take_stirred(queue);
        bool insist = !zone || zone->insists;
        if (!zone && !(zone = find_deferred(queue)))
            break;
        zone->is_stirred = zone->insists = false;
        bool is_over = zone_review(queue, zone, insist);
        plan_forget(queue, 0);
        round_count_work(queue);
        round_count_starts(queue, zones->moves->len);
        if (queue->round.is_long && is_over)
            zone->reviewed_in = queue->round.number;
        if (zones->moves->len == 0)
            zone_part_if_free(queue, zone);
    }
    for (guint i = 0; zones->moves->len == 0 && i < zones->warned->len; i++)
        if (is_unwanted(queue, zones->warned->pdata[i]))
            g_array_append_vals(
                zones->moves, &(struct move){MOVE_REPRIEVE, .holding = zones->warned->pdata[i]}, 1);
}

const struct move *queue_next_move(struct queue *queue)
{
    struct zones *zones = queue->zones;
    if (!zones)
        return NULL;
    if (zones->moves_made == zones->moves->len) {
        g_array_set_size(zones->moves, zones->moves_made = 0);
        find_moves(queue);
    }
    if (zones->moves_made == zones->moves->len)
        return NULL;
    const struct move *move = &g_array_index(zones->moves, struct move, zones->moves_made++);
    if (move->condo && !move->pauses && !move->runs_out &&
        move->holding->tenure.notice == NOTICE_NONE)
        eviction_risk_note_eviction(queue, move->condo, move->holding);
    return move;
}

bool queue_has_moves_in_hand(const struct queue *queue)
{
    return queue->zones && queue->zones->moves_made < queue->zones->moves->len;
}

bool queue_is_settled(const struct queue *queue)
{
    return queue->pass.finished && policy_is_sorted(queue) &&
           !(queue->zones && queue->zones->stirred.length > 0);
}
