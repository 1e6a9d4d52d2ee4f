#include "sched/policy.h"

#include <math.h>

#include "base/macros.h"

#define HOUR_MS 3600e3
#define DAY_S 86400.0

/* A job is overdue after a time between these, by the part of the machine that it needs. */
#define NARROWEST_OVERDUE_MS (48 * HOUR_MS)
#define WIDEST_OVERDUE_MS (36 * HOUR_MS)

/* What a claimant's overdue jobs may take beyond its share, in time of the whole machine. */
#define ALLOWANCE_S (7 * DAY_S)

enum {
    /* Times of reordering are rounded up to this, so that one look at the lanes serves many. */
    REORDER_PERIOD_MS = 5 * 60 * 1000,
    /* Each job that ends pays for reordering this many of its claimant's lanes. */
    LANES_A_LESSON = 64,
};

static int64_t round_up(double at_ms)
{
    return ((int64_t)at_ms + REORDER_PERIOD_MS - 1) / REORDER_PERIOD_MS * REORDER_PERIOD_MS;
}

static double width_of(const struct lane *lane)
{
    return lane->shape->mould->need.of[NEED_CPUS];
}

int64_t policy_overdue_ms(const struct queue *queue, const struct lane *lane)
{
    double part = LESSER(width_of(lane) / (double)queue->all_cpus, 1);
    return round_up((double)lane->head->since_ms + NARROWEST_OVERDUE_MS +
                    part * (WIDEST_OVERDUE_MS - NARROWEST_OVERDUE_MS));
}

/* The CPUs that are the claimant's due. */
static double income_of(const struct queue *queue, const struct claimant *claimant)
{
    double share = claimant->standing.share;
    return (double)queue->all_cpus * (share > 0 ? share : 1.0 / GREATER(queue->contenders->len, 1));
}

static void pay_off_debt(const struct queue *queue, struct claimant *claimant)
{
    if (claimant->debt_cpu_s > 0) {
        double passed_s = (double)GREATER(queue->now_ms - claimant->debt_ms, 0) / 1000;
        claimant->debt_cpu_s =
            GREATER(claimant->debt_cpu_s - passed_s * income_of(queue, claimant), 0);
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
        double wait_s = LESSER(excess / income_of(queue, claimant), ALLOWANCE_S);
        queue->reorder_ms =
            sooner_ms(queue->reorder_ms, round_up((double)queue->now_ms + 1 + wait_s * 1000));
    }
    return claimant->overdrawn != was;
}

static int64_t standing_key(const struct standing *standing)
{
    return standing->over ? 1 + (int64_t)standing->rank : 0;
}

/* Halfway, by ratio, between what it is likely to take and what it may. */
static int64_t weight_of(const struct lane *lane)
{
    int64_t limit_s = shape_demand(lane->shape)->time_limit_s;
    double likely_s = (double)habits_predict(&lane->terms->claimant->habits, limit_s);
    return (int64_t)(100 * sqrt(likely_s * (double)habits_bound(limit_s)));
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
    lane->overdue_ms = policy_overdue_ms(queue, lane);
    if (lane->overdue_ms > queue->now_ms)
        queue->reorder_ms = sooner_ms(queue->reorder_ms, lane->overdue_ms);
    if (lane->overdue_ms > queue->now_ms || claimant->overdrawn) {
        key.of[KEY_STANDING] = standing_key(&claimant->standing);
        key.of[KEY_WEIGHT] = weight_of(lane);
    } else {
        key.of[KEY_PUNCTUAL] = key.of[KEY_LOWERED] = 0;
        key.of[KEY_WEIGHT] = lane->overdue_ms;
    }
    return key;
}

static void reorder_claimant(struct queue *queue, struct claimant *claimant)
{
    claimant->lessons = 0;
    for (GList *link = claimant->lanes.head; link; link = link->next)
        lane_reorder(queue, link->data);
}

void policy_follow_time(struct queue *queue)
{
    if (!queue->reorder_ms || queue->reorder_ms > queue->now_ms)
        return;
    queue->reorder_ms = 0;
    for (guint i = 0; i < queue->contenders->len; i++) {
        struct claimant *claimant = queue->contenders->pdata[i];
        if (update_overdrawn(queue, claimant))
            reorder_claimant(queue, claimant);
        for (GList *link = claimant->lanes.head; link; link = link->next) {
            struct lane *lane = link->data;
            if (lane->overdue_ms > queue->now_ms)
                queue->reorder_ms = sooner_ms(queue->reorder_ms, lane->overdue_ms);
            else if (lane->key.of[KEY_PUNCTUAL] && !claimant->overdrawn)
                lane_reorder(queue, lane);
        }
    }
}

void policy_note_start(struct queue *queue, const struct lane *lane, const struct seating *seating)
{
    if (lane->key.of[KEY_PUNCTUAL])
        return;
    struct claimant *claimant = lane->terms->claimant;
    pay_off_debt(queue, claimant);
    claimant->debt_cpu_s +=
        (double)extent_of_seating(seating).of[MEASURE_CPUS] *
        (double)habits_predict(&claimant->habits, shape_demand(lane->shape)->time_limit_s);
    if (update_overdrawn(queue, claimant))
        reorder_claimant(queue, claimant);
}

void queue_set_standing(struct queue *queue, struct claimant *claimant, struct standing standing)
{
    bool moves = standing.tier != claimant->standing.tier ||
                 standing_key(&standing) != standing_key(&claimant->standing);
    pay_off_debt(queue, claimant);
    claimant->standing = standing;
    if (update_overdrawn(queue, claimant) || moves)
        reorder_claimant(queue, claimant);
}

void queue_learn(struct queue *queue, struct claimant *claimant, int64_t limit_s, int64_t run_s)
{
    bool news = habits_learn(&claimant->habits, limit_s, run_s);
    if (queue->policy == SITE_POLICY_DEFAULT && (news || claimant->lessons > 0) &&
        ++claimant->lessons * LANES_A_LESSON >= claimant->lanes.length)
        reorder_claimant(queue, claimant);
}
