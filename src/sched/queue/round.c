#include "sched/queue/round.h"

#include "base/macros.h"
#include "sched/claims/zones.h"
#include "sched/queue/pass.h"
#include "sched/queue/policy.h"
#include "sched/queue/work.h"

enum {
    /* Quiet time counts as rest, up to this much, so that a lone event is dealt with at once. */
    MOST_REST_SAVED_US = 500000,
    LONGEST_REST_US = 1000000,
    /* The rest wait for the next round, so that reordering never holds up the starts. */
    MOST_LANES_SORTED = 2000,
};

void queue_set_pace(struct queue *queue, struct pace pace)
{
    queue->pace = pace;
}

void queue_begin_slice(struct queue *queue)
{
    queue->slice_work = 0;
}

bool queue_is_interrupted(const struct queue *queue)
{
    return queue->pace.slice_work && queue->slice_work >= queue->pace.slice_work;
}

int64_t round_rested_ms(const struct queue *queue)
{
    int64_t rested_ms = queue->rested_us / 1000;
    /* The clock may have gone back. */
    bool is_near = rested_ms <= queue->now_ms + LONGEST_REST_US / 1000;
    return !queue->round.is_open && rested_ms > queue->now_ms && is_near ? rested_ms : 0;
}

bool queue_is_resting(const struct queue *queue)
{
    return round_rested_ms(queue) != 0;
}

bool queue_presses_on(const struct queue *queue)
{
    return queue->round.is_broken_off ||
           (queue->round.is_long && queue->pass.begun && !queue->pass.finished);
}

bool queue_is_large(const struct queue *queue)
{
    return queue->pace.many_lanes && g_hash_table_size(queue->lanes) >= queue->pace.many_lanes;
}

static int64_t take_work(struct queue *queue)
{
    int64_t work = queue->work;
    queue->work = 0;
    queue->counts.work += work;
    return work;
}

bool round_count_work(struct queue *queue)
{
    struct round *round = &queue->round;
    int64_t work = take_work(queue);
    queue->slice_work += work;
    round->work += work;
    round->wasted_work += work;
    if (!round->is_long && queue->pace.long_work && round->work >= queue->pace.long_work) {
        round->is_long = true;
        queue->room_version++; /* the openings of a long round are narrower */
    }
    return !queue_is_interrupted(queue);
}

void round_count_starts(struct queue *queue, size_t starts)
{
    queue->round.wasted_work -= starts ? queue->work : 0;
    queue->slice_work += (int64_t)starts * WORK_TO_START_JOB;
    round_count_work(queue);
}

void round_count_overhead(struct queue *queue)
{
    int64_t slice_work = queue->slice_work;
    round_count_work(queue);
    queue->slice_work = slice_work;
}

bool round_go_on(struct queue *queue)
{
    struct round *round = &queue->round;
    take_work(queue); /* it was for a listing, or for some other question */
    if (queue_is_resting(queue) || queue_is_interrupted(queue))
        return false;
    round->is_open = true;
    policy_follow_time(queue);
    while (!queue_presses_on(queue) && round->lanes_sorted < MOST_LANES_SORTED &&
           policy_sort_next(queue)) {
        round->lanes_sorted++;
        if (!round_count_work(queue))
            return false;
    }
    /* Lanes that moved after their review would be offered room without another. */
    if (round->is_long)
        round->lanes_sorted = MOST_LANES_SORTED;
    return true;
}

void round_withhold(struct queue *queue, size_t node)
{
    bitmap_set(queue->round.withheld, node, true);
    queue->round.is_stale = true;
}

static void owe_rest(struct queue *queue, int64_t work)
{
    int64_t now_us = queue->now_ms * 1000;
    int64_t from_us = LESSER(GREATER(queue->rested_us, now_us - MOST_REST_SAVED_US), now_us + 999);
    queue->rested_us =
        LESSER(from_us + work * queue->pace.rest_ratio / 1000, now_us + LONGEST_REST_US);
}

void round_close(struct queue *queue)
{
    round_count_work(queue);
    struct round was = queue->round;
    queue->round = (struct round){was.number + 1, .withheld = was.withheld};
    if (queue->pace.rest_ratio)
        owe_rest(queue, was.wasted_work);
    if (!was.is_long)
        return;
    bitmap_clear(was.withheld);
    zones_insist(queue);
    queue->room_version++;
    if (was.is_stale)
        pass_start_over(queue);
}
