#include "sched/headroom.h"

#include <math.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "sched/plan.h"
#include "sched/policy.h"

struct vacancy {
    int64_t cpus;
    size_t node;
};

static int compare_vacancies(const void *a, const void *b)
{
    const struct vacancy *one = a;
    const struct vacancy *other = b;
    return one->cpus != other->cpus ? COMPARE(other->cpus, one->cpus)
                                    : COMPARE(one->node, other->node);
}

static void keep_emptiest(const struct pool *pool, struct bitmap *nodes, size_t most)
{
    size_t count = bitmap_count(nodes);
    if (count <= most)
        return;
    AUTO_FREE struct vacancy *vacancies = xcalloc(count, sizeof *vacancies);
    size_t listed = 0;
    BITMAP_FOR_EACH (node, nodes)
        vacancies[listed++] = (struct vacancy){pool->free[node].cpus, node};
    qsort(vacancies, count, sizeof *vacancies, compare_vacancies);
    for (size_t i = most; i < count; i++)
        bitmap_set(nodes, vacancies[i].node, false);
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

static const struct bitmap *find_nodes(const struct queue *queue, struct reservation *reservation)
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
    keep_emptiest(queue->pool, headroom->nodes, wanted);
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
