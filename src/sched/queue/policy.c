#include "sched/queue/policy.h"

#include <math.h>

#include "base/macros.h"
#include "base/time_units.h"
#include "sched/queue/pass.h"

/* A job is overdue after the first of these. It is promoted after a time between the two, by the
 * part of the machine that it needs. */
#define OVERDUE_MS (48.0 * HOUR_MS)
#define WIDEST_PROMOTED_MS (12.0 * HOUR_MS)

/* What a claimant may take for having waited, beyond its share, in time of the whole machine. */
#define ALLOWANCE_S (4.0 * DAY_S)

enum {
    /* A job that is likely to take no longer goes ahead of those that are promoted. */
    QUICK_S = 45 * 60,
    /* Times of reordering are rounded up to this, so that one look at the lanes serves many. */
    REORDER_PERIOD_MS = 5 * 60 * 1000,
    /* Each job that ends pays for reordering this many of its claimant's lanes. */
    LANES_A_LESSON = 64,
};

static int64_t round_up(double at_ms)
{
    return ((int64_t)at_ms + REORDER_PERIOD_MS - 1) / REORDER_PERIOD_MS * REORDER_PERIOD_MS;
}

int64_t policy_overdue_ms(int64_t since_ms)
{
    return round_up((double)since_ms + OVERDUE_MS);
}

static int64_t promotion_ms(const struct queue *queue, const struct lane *lane)
{
    double part = LESSER(lane->shape->mould->need.of[NEED_CPUS] / (double)queue->all_cpus, 1);
    return round_up((double)lane->head->since_ms + OVERDUE_MS +
                    part * (WIDEST_PROMOTED_MS - OVERDUE_MS));
}

int64_t policy_predict_s(const struct lane *lane)
{
    return run_history_predict(&lane->terms->claimant->run_history,
                               shape_demand(lane->shape)->time_limit_s);
}

double policy_size_s(const struct lane *lane)
{
    int64_t most_s = run_history_bound(shape_demand(lane->shape)->time_limit_s);
    return sqrt((double)policy_predict_s(lane) * (double)most_s);
}

double policy_due_cpus(const struct queue *queue, const struct claimant *claimant)
{
    double share = claimant->standing.share;
    return (double)queue->all_cpus * (share > 0 ? share : 1.0 / GREATER(queue->contenders->len, 1));
}

static void pay_off_debt(const struct queue *queue, struct claimant *claimant)
{
    if (claimant->debt_cpu_s > 0) {
        double passed_s = (double)GREATER(queue->now_ms - claimant->debt_ms, 0) / 1000;
        claimant->debt_cpu_s =
            GREATER(claimant->debt_cpu_s - passed_s * policy_due_cpus(queue, claimant), 0);
    }
    claimant->debt_ms = queue->now_ms;
}

/* Whether that has changed. */
static bool update_overdrawn(struct queue *queue, struct claimant *claimant)
{
    pay_off_debt(queue, claimant);
    double excess = claimant->debt_cpu_s - ALLOWANCE_S * (double)queue->all_cpus;
    bool was = claimant->overdrawn;
    claimant->overdrawn = claimant->standing.over && excess > 0;
    if (claimant->overdrawn) {
        double wait_s = LESSER(excess / policy_due_cpus(queue, claimant), ALLOWANCE_S);
        queue->reorder_ms =
            sooner_ms(queue->reorder_ms, round_up((double)queue->now_ms + 1 + wait_s * 1000));
    }
    return claimant->overdrawn != was;
}

static int64_t standing_key(const struct standing *standing)
{
    return standing->over ? 1 + (int64_t)standing->rank : 0;
}

static void order_by_size(const struct lane *lane, struct key *key)
{
    const struct standing *standing = &lane->terms->claimant->standing;
    enum rung rung = policy_predict_s(lane) <= QUICK_S ? RUNG_QUICK : RUNG_WITHIN_SHARE;
    key->of[KEY_RUNG] = standing->over ? RUNG_OVER_SHARE : rung;
    key->of[KEY_EXCESS] = standing->over;
    key->of[KEY_WEIGHT] = (int64_t)(100 * policy_size_s(lane));
    key->of[KEY_RANK] = standing_key(standing);
}

struct key policy_key(struct queue *queue, struct lane *lane)
{
    const struct claimant *claimant = lane->terms->claimant;
    struct key key = {{
        [KEY_TIER] = -((int64_t)lane->terms->tier + claimant->standing.tier),
        [KEY_RAISED] = -(int64_t)GREATER(lane->priority, QUEUE_USUAL_PRIORITY),
        [KEY_PUNCTUAL] = 1,
        [KEY_LOWERED] = -(int64_t)lane->priority,
        [KEY_SERIAL] = (int64_t)lane->head->serial,
        [KEY_TASK] = lane->head->task,
    }};
    if (queue->policy != SITE_POLICY_DEFAULT)
        return key;
    int64_t promoted_ms = promotion_ms(queue, lane);
    int64_t overdue_ms = policy_overdue_ms(lane->head->since_ms);
    int64_t next_ms = promoted_ms > queue->now_ms ? promoted_ms : overdue_ms;
    lane->reorder_ms = next_ms > queue->now_ms ? next_ms : 0;
    queue->reorder_ms = sooner_ms(queue->reorder_ms, lane->reorder_ms);

    order_by_size(lane, &key);
    bool overdue = overdue_ms <= queue->now_ms;
    if (promoted_ms > queue->now_ms || claimant->overdrawn ||
        (key.of[KEY_RUNG] == RUNG_QUICK && !overdue))
        return key;
    key.of[KEY_RUNG] = RUNG_PROMOTED;
    key.of[KEY_WEIGHT] = promoted_ms;
    key.of[KEY_EXCESS] = key.of[KEY_RANK] = 0;
    if (overdue)
        key.of[KEY_PUNCTUAL] = key.of[KEY_LOWERED] = 0;
    return key;
}

static void reorder_later(struct queue *queue, struct claimant *claimant)
{
    if (claimant->unsorted.data || claimant->lanes.length == 0)
        return;
    claimant->unsorted.data = claimant;
    g_queue_push_tail_link(&queue->unsorted, &claimant->unsorted);
}

/* If it moved ahead of a pass that presses on, the lanes behind would get its turn. */
struct key policy_next_key(struct queue *queue, struct lane *lane)
{
    struct key key = policy_key(queue, lane);
    if (!queue_presses_on(queue) || key_compare(&key, &lane->key) >= 0)
        return key;
    struct key kept = lane->key;
    kept.of[KEY_SERIAL] = key.of[KEY_SERIAL];
    kept.of[KEY_TASK] = key.of[KEY_TASK];
    reorder_later(queue, lane->terms->claimant);
    return kept;
}

static void reorder_claimant(struct queue *queue, struct claimant *claimant)
{
    claimant->lessons = 0;
    if (queue_is_large(queue) || queue_presses_on(queue)) {
        reorder_later(queue, claimant);
        return;
    }
    for (GList *link = claimant->lanes.head; link; link = link->next)
        lane_reorder(queue, link->data);
}

bool policy_is_sorted(const struct queue *queue)
{
    return !queue->sorting && queue->unsorted.length == 0;
}

bool policy_sort_next(struct queue *queue)
{
    if (policy_is_sorted(queue))
        return false;
    if (!queue->sorting) {
        GList *first = g_queue_pop_head_link(&queue->unsorted);
        queue->sorting = g_steal_pointer(&first->data);
        queue->lanes_to_sort = queue->sorting->lanes.length;
    }
    GQueue *lanes = &queue->sorting->lanes;
    GList *link = g_queue_pop_head_link(lanes);
    g_queue_push_tail_link(lanes, link);
    if (--queue->lanes_to_sort == 0)
        queue->sorting = NULL;
    lane_reorder(queue, link->data);
    return true;
}

void policy_forget(struct queue *queue, struct claimant *claimant)
{
    if (g_steal_pointer(&claimant->unsorted.data))
        g_queue_unlink(&queue->unsorted, &claimant->unsorted);
    if (queue->sorting == claimant)
        queue->sorting = NULL;
}

void policy_follow_time(struct queue *queue)
{
    if (!queue->reorder_ms || queue->reorder_ms > queue->now_ms)
        return;
    queue->reorder_ms = 0;
    for (guint i = 0; i < queue->contenders->len; i++) {
        struct claimant *claimant = queue->contenders->pdata[i];
        bool is_all_at_once = queue_is_large(queue) || queue_presses_on(queue);
        if (update_overdrawn(queue, claimant) || is_all_at_once)
            reorder_claimant(queue, claimant);
        for (GList *link = claimant->lanes.head; link && !is_all_at_once; link = link->next) {
            struct lane *lane = link->data;
            if (lane->reorder_ms && lane->reorder_ms <= queue->now_ms)
                lane_reorder(queue, lane);
            queue->reorder_ms = sooner_ms(queue->reorder_ms, lane->reorder_ms);
        }
    }
}

void policy_note_start(struct queue *queue, const struct lane *lane, const struct seating *seating)
{
    if (lane->key.of[KEY_RUNG] != RUNG_PROMOTED)
        return;
    struct claimant *claimant = lane->terms->claimant;
    pay_off_debt(queue, claimant);
    claimant->debt_cpu_s +=
        (double)extent_of_seating(seating).of[MEASURE_CPUS] * (double)policy_predict_s(lane);
    if (update_overdrawn(queue, claimant))
        reorder_claimant(queue, claimant);
}

void queue_set_standing(struct queue *queue, struct claimant *claimant, struct standing standing)
{
    bool moves = standing.tier != claimant->standing.tier ||
                 standing.over != claimant->standing.over ||
                 standing_key(&standing) != standing_key(&claimant->standing);
    pay_off_debt(queue, claimant);
    if (standing.over > claimant->standing.over || standing.share < claimant->standing.share)
        pass_note_less_due(queue, claimant);
    claimant->standing = standing;
    if (update_overdrawn(queue, claimant) || moves)
        reorder_claimant(queue, claimant);
}

void queue_learn(struct queue *queue, struct claimant *claimant, int64_t limit_s, int64_t run_s)
{
    bool news = run_history_learn(&claimant->run_history, limit_s, run_s);
    if (queue->policy == SITE_POLICY_DEFAULT && (news || claimant->lessons > 0) &&
        ++claimant->lessons * LANES_A_LESSON >= claimant->lanes.length)
        reorder_claimant(queue, claimant);
}
