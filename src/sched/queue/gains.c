#include "sched/queue/gains.h"

#include "sched/queue/work.h"

static void count_node(struct gains *gains, size_t node, int sign)
{
    struct yield yield = yield_of_room(gains->mould, &gains->queue->future->free[node]);
    gains->queue->work += WORK_TO_JUDGE_NODE;
    if (!yield.nodes)
        return;
    yield_add(&gains->yield, yield, sign);
    closeness_add(&gains->closeness, node, sign * yield.cpus);
    bitmap_set(gains->useful, node, true);
    gains->has_grown = true;
}

struct gains gains_new(struct queue *queue, const struct lane *lane, const struct bitmap *nodes)
{
    struct gains gains = {queue, lane->shape->mould,
                          .closeness = closeness_new(queue->site, lane_demand(queue, lane)),
                          .useful = bitmap_new(queue->site->node_count), .has_grown = true};
    size_t count = bitmap_list_common(queue->future->roomy, nodes, nodes, queue->positions);
    for (size_t i = 0; i < count; i++)
        count_node(&gains, queue->positions[i], 1);
    return gains;
}

void gains_free(struct gains *gains)
{
    closeness_free(&gains->closeness);
    free(gains->useful);
}

void gains_give_back(struct gains *gains, size_t node, struct amount amount)
{
    count_node(gains, node, -1);
    pool_give_back(gains->queue->future, node, amount);
    count_node(gains, node, 1);
}

bool gains_are_worth_a_try(struct gains *gains, int64_t at_ms, int64_t next_ms, int64_t had_ms)
{
    if (!gains->has_grown || !yield_is_enough(&gains->yield, gains->mould))
        return false;
    bool is_last = !next_ms || (at_ms <= had_ms && had_ms < next_ms);
    if (++gains->chances < gains->next_try && !is_last)
        return false;
    gains->has_grown = false;
    gains->work_before_try = gains->queue->work;
    gains->queue->work += WORK_TO_TRY_PLACING;
    if (closeness_is_enough(&gains->closeness, gains->mould))
        return true;
    gains_note_failure(gains);
    return false;
}

void gains_note_failure(struct gains *gains)
{
    const struct queue *queue = gains->queue;
    gains->failed_work += queue->work - gains->work_before_try;
    if (queue->pace.long_work && gains->failed_work > queue->pace.long_work)
        gains->next_try = gains->chances + gains->chances / 2;
}
