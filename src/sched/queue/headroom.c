#include "sched/queue/headroom.h"

#include <math.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"
#include "sched/queue/work.h"

/* Of equally empty ones, the first. */
static void keep_emptiest(struct queue *queue, struct bitmap *nodes, size_t most)
{
    const struct amount *free = queue->pool->free;
    uint32_t *listed = queue->positions;
    size_t count = bitmap_list_common(nodes, nodes, nodes, listed);
    if (count <= most)
        return;
    queue->work += (int64_t)count * WORK_TO_JUDGE_NODE;
    int64_t least = 0;
    for (size_t i = 0; i < count; i++)
        least = GREATER(least, free[listed[i]].cpus);
    AUTO_FREE size_t *having = xcalloc((size_t)least + 1, sizeof *having); /* by free CPUs */
    for (size_t i = 0; i < count; i++)
        having[free[listed[i]].cpus]++;
    for (; having[least] <= most; least--)
        most -= having[least];
    bitmap_clear(nodes);
    for (size_t i = 0; i < count; i++) {
        int64_t cpus = free[listed[i]].cpus;
        if (cpus < least || (cpus == least && most == 0))
            continue;
        most -= cpus == least;
        bitmap_set(nodes, listed[i], true);
    }
}

/* For as many more jobs like the reserved one as the owner has waiting and their share would run.
 */
static size_t count_wanted(const struct queue *queue, const struct reservation *reservation)
{
    const struct claimant *owner = reservation->lane->terms->claimant;
    double cpus = GREATER(reservation->lane->shape->mould->need.of[NEED_CPUS], 1);
    size_t jobs = (size_t)GREATER(ceil(policy_due_cpus(queue, owner) / cpus), 1);
    return (LESSER(jobs, owner->waiting) - 1) * reservation->seating.count;
}

static const struct bitmap *find_nodes(struct queue *queue, struct reservation *reservation)
{
    size_t wanted = count_wanted(queue, reservation);
    struct headroom *headroom = &reservation->headroom;
    if (!headroom->nodes)
        headroom->nodes = bitmap_copy(queue->usable);
    else if (headroom->as_of == queue->room_version && headroom->wanted == wanted)
        return headroom->nodes;
    headroom->as_of = queue->room_version;
    headroom->wanted = wanted;
    bitmap_assign(headroom->nodes, queue->usable);
    bitmap_keep(headroom->nodes, queue->pool->roomy);
    bitmap_keep(headroom->nodes, reservation->demand->reach);
    keep_emptiest(queue, headroom->nodes, wanted);
    return headroom->nodes;
}

bool headroom_applies(const struct queue *queue, const struct reservation *reservation,
                      const struct lane *lane)
{
    int64_t until_ms = holding_end_ms(queue->now_ms, shape_demand(lane->shape)->time_limit_s);
    return reservation->lane->terms->claimant->standing.over < lane->key.of[KEY_EXCESS] &&
           reservation_overlaps(reservation, queue->now_ms, until_ms) &&
           count_wanted(queue, reservation) > 0;
}

bool headroom_narrow(struct queue *queue, const struct lane *lane, size_t count)
{
    bool narrowed = false;
    for (size_t i = 0; i < count && lane->key.of[KEY_EXCESS] > 0; i++) {
        if (!headroom_applies(queue, &queue->reservations[i], lane))
            continue;
        bitmap_remove(queue->allowed, find_nodes(queue, &queue->reservations[i]));
        narrowed = true;
    }
    return narrowed;
}
