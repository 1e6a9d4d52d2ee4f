#include "sched/claims/eviction_risk.h"

#include <math.h>

#include "base/alloc.h"
#include "sched/claims/steering.h"
#include "sched/claims/zones.h"
#include "sched/queue/plan.h"
#include "sched/queue/policy.h"
#include "sched/queue/windows.h"

#define HALF_LIFE_S (14 * 24 * 3600.0)

/* Of a guest's mean stay. Three in ten of the jobs that run this long are evicted. */
#define SAFE_PART (1.0 / 3)

/* Fewer say nothing about the owners' habits. */
#define LEAST_EVICTIONS 3

/* Every condo is credited with having been lent whole for this long, with no eviction. */
#define BENEFIT_OF_DOUBT_S (12 * 3600.0)

void eviction_risk_follow_time(struct queue *queue, size_t condo)
{
    struct traffic *traffic = &queue->traffic[condo];
    struct guest_record *record = &traffic->record;
    if (queue->now_ms <= record->at_ms)
        return;
    double kept = exp2((double)(record->at_ms - queue->now_ms) / 1000 / HALF_LIFE_S);
    record->evictions *= kept;
    record->evicted_cpus *= kept;
    record->lent_cpu_s =
        record->lent_cpu_s * kept + (double)traffic->guests_cpus * (1 - kept) * HALF_LIFE_S / M_LN2;
    record->at_ms = queue->now_ms;
}

void eviction_risk_note_eviction(struct queue *queue, const struct site_condo *condo,
                                 const struct holding *holding)
{
    size_t position = (size_t)(condo - queue->site->condos);
    struct guest_record *record = &queue->traffic[position].record;
    eviction_risk_follow_time(queue, position);
    record->evictions++;
    for (size_t i = 0; i < holding->seating.count; i++)
        if (bitmap_has(condo->nodes, holding->seating.seats[i].node))
            record->evicted_cpus += (double)holding->seating.seats[i].amount.cpus;
}

/* As if evictions came at random, at the rate seen so far. */
static double safe_stay_s(struct queue *queue, size_t position)
{
    const struct guest_record *record = &queue->traffic[position].record;
    const struct site_condo *condo = &queue->site->condos[position];
    if (record->evictions >= LEAST_EVICTIONS)
        eviction_risk_follow_time(queue, position);
    if (record->evictions < LEAST_EVICTIONS)
        return INFINITY;
    double lent_cpu_s = record->lent_cpu_s + BENEFIT_OF_DOUBT_S * (double)condo->cpus;
    return fmax(SAFE_PART * lent_cpu_s / record->evicted_cpus, (double)condo->rule.min_run_s);
}

/* Whether only other jobs keep it from starting on its owner's nodes. */
static bool has_a_home(struct queue *queue, const struct demand *demand)
{
    AUTO_FREE struct bitmap *nodes = bitmap_copy(demand->home);
    bitmap_keep(nodes, queue->usable);
    if (!queue->windows)
        return place(demand, queue->empty, nodes, NULL);
    struct pool *trial = queue->zones->trial;
    struct window_query query = plan_window_query(queue, demand, queue->now_ms);
    pool_assign(trial, queue->empty);
    windows_narrow(queue->windows, &query, nodes, trial);
    return place(demand, trial, nodes, NULL);
}

int64_t eviction_risk_narrow(struct queue *queue, const struct lane *lane, struct bitmap *nodes)
{
    const struct site *site = queue->site;
    const struct demand *demand = shape_demand(lane->shape);
    /* Idle room anywhere comes before anyone's job. */
    if (!demand->home || site->evicts_in_node_order || lane_stays_home(lane) || lane->claim.victims)
        return 0;
    double run_s = policy_size_s(lane);
    int64_t safest_s = 0;
    for (size_t i = 0; i < site->condo_count; i++) {
        const struct bitmap *theirs = site->condos[i].nodes;
        double stay_s = safe_stay_s(queue, i);
        if (stay_s >= run_s || bitmap_overlaps(theirs, demand->home) ||
            !bitmap_overlaps(theirs, demand->reach))
            continue;
        if (!safest_s && !has_a_home(queue, demand))
            return 0;
        safest_s = GREATER(safest_s, (int64_t)ceil(stay_s));
        if (nodes)
            bitmap_remove(nodes, theirs);
    }
    return safest_s;
}
