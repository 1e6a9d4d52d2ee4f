#include "sched/claims.h"

#include "sched/hearing.h"
#include "sched/plan.h"
#include "sched/policy.h"
#include "sched/round.h"
#include "sched/wariness.h"

static void follow_time(struct queue *queue)
{
    struct estates *estates = queue->estates;
    if (!estates->wake_ms || estates->wake_ms > queue->now_ms)
        return;
    estates->wake_ms = 0;
    for (size_t i = 0; i < estates->count; i++) {
        struct estate *estate = estates->of_condo[i];
        if (estate->wake_ms && estate->wake_ms <= queue->now_ms)
            estate_stir(queue, estate);
        else
            estates->wake_ms = sooner_ms(estates->wake_ms, estate->wake_ms);
    }
}

/* The ordinary pass has found no idle room for its jobs. */
static struct estate *find_deferred(const struct queue *queue)
{
    struct estates *estates = queue->estates;
    if (!estates->any_deferred || !queue->pass.finished)
        return NULL;
    for (size_t i = 0; i < estates->count; i++)
        if (estates->of_condo[i]->is_deferred)
            return estates->of_condo[i];
    estates->any_deferred = false;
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
            estates_await_hearing(queue, holding->seating.seats[i].node))
            return false;
    return true;
}

/* In a long round each is heard once. */
static struct estate *take_stirred(struct queue *queue)
{
    for (GList *link = queue->estates->stirred.head; link; link = link->next) {
        struct estate *estate = link->data;
        if (estate->heard_in == queue->round.number)
            continue;
        g_queue_delete_link(&queue->estates->stirred, link);
        return estate;
    }
    return NULL;
}

static void find_moves(struct queue *queue)
{
    struct estates *estates = queue->estates;
    if (!round_go_on(queue) || queue_presses_on(queue))
        return;
    follow_time(queue);
    while (estates->moves->len == 0 && !queue_is_interrupted(queue)) {
        struct estate *estate = take_stirred(queue);
        bool insist = !estate || estate->insists;
        if (!estate && !(estate = find_deferred(queue)))
            break;
        estate->is_stirred = estate->insists = false;
        bool is_over = hearing_hold(queue, estate, insist);
        plan_forget(queue, 0);
        round_count_work(queue);
        round_count_starts(queue, estates->moves->len);
        if (queue->round.is_long && is_over)
            estate->heard_in = queue->round.number;
        if (estates->moves->len == 0)
            estate_part_if_free(queue, estate);
    }
    for (guint i = 0; estates->moves->len == 0 && i < estates->warned->len; i++)
        if (is_unwanted(queue, estates->warned->pdata[i]))
            g_array_append_vals(estates->moves,
                                &(struct move){MOVE_REPRIEVE, .holding = estates->warned->pdata[i]},
                                1);
}

const struct move *queue_next_move(struct queue *queue)
{
    struct estates *estates = queue->estates;
    if (!estates)
        return NULL;
    if (estates->moves_made == estates->moves->len) {
        g_array_set_size(estates->moves, estates->moves_made = 0);
        find_moves(queue);
    }
    if (estates->moves_made == estates->moves->len)
        return NULL;
    const struct move *move = &g_array_index(estates->moves, struct move, estates->moves_made++);
    if (move->condo && !move->pauses && !move->runs_out &&
        move->holding->tenure.notice == NOTICE_NONE)
        wariness_note_eviction(queue, move->condo, move->holding);
    return move;
}

bool queue_has_moves_in_hand(const struct queue *queue)
{
    return queue->estates && queue->estates->moves_made < queue->estates->moves->len;
}

bool queue_is_settled(const struct queue *queue)
{
    return queue->pass.finished && policy_is_sorted(queue) &&
           !(queue->estates && queue->estates->stirred.length > 0);
}
