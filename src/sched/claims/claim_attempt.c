/* claim_attempt.c - whom a job may displace, and whether it then fits. */
#include "base/strlist.h"
#include "sched/claims/victims.h"
#include "sched/queue/charges.h"
#include "sched/queue/plan.h"
#include "sched/queue/work.h"

static bool is_at_home(const struct site *site, const struct holding *holding)
{
    for (size_t i = 0; site->condo_count > 0 && i < holding->seating.count; i++) {
        const struct seat *seat = &holding->seating.seats[i];
        if (site->nodes[seat->node].condo && !seat->as_guest)
            return true;
    }
    return false;
}

bool claim_outranks(const struct claim_attempt *attempt, const struct holding *holding,
                    const struct seat *seat)
{
    const struct terms *terms = attempt->lane->terms;
    if (attempt->as_owner)
        return seat->as_guest;
    return holding->terms->qos &&
           strings_contain(terms->outranked, terms->outranked_count, holding->terms->qos) &&
           !is_at_home(attempt->queue->site, holding);
}

static struct amount freed_by(enum fate fate, struct amount held)
{
    return fate == FATE_LEAVES ? held : (struct amount){fate == FATE_PAUSES ? held.cpus : 0};
}

void claim_shift(const struct claim_attempt *attempt, const struct holding *holding, enum fate from,
                 enum fate to, struct pool *pool)
{
    if (from == to)
        return;
    attempt->queue->work += WORK_TO_JUDGE_NODE * (1 + (int64_t)holding->seating.count);
    for (size_t i = 0; i < holding->seating.count; i++) {
        const struct seat *seat = &holding->seating.seats[i];
        if ((attempt->as_owner && !seat->as_guest) ||
            !bitmap_has(attempt->lane->zone->nodes, seat->node))
            continue;
        pool_take(pool, seat->node, freed_by(from, seat->amount));
        pool_give_back(pool, seat->node, freed_by(to, seat->amount));
    }
    int64_t sign = (to == FATE_LEAVES) - (from == FATE_LEAVES);
    for (size_t i = 0; i < holding->licence_count; i++)
        pool_add_licences(pool, holding->licences[i].position, sign * holding->licences[i].count);
}

bool claim_fits(const struct claim_attempt *attempt, const struct pool *pool, int64_t start_ms,
                struct seating *seating)
{
    struct queue *queue = attempt->queue;
    const struct demand *demand = lane_demand(queue, attempt->lane);
    if (!place_licences(demand, pool, NULL) || (demand->window && !queue->windows))
        return false;
    struct pool *trial = queue->zones->trial;
    struct window_query query = plan_window_query(queue, demand, queue->now_ms);
    query.until_ms = holding_end_ms(start_ms, demand->time_limit_s);
    BITMAP_FOR_EACH (node, attempt->nodes) {
        const struct node_claim *node_claim = &queue->zones->node_claims[node];
        pool_set(trial, node,
                 node_claim_is_crossed(node_claim, query.until_ms)
                     ? amount_lesser(pool->free[node], node_claim->spare)
                     : pool->free[node]);
        queue->work += WORK_TO_JUDGE_NODE;
    }
    for (size_t i = 0; i < demand->licence_count; i++)
        trial->licences[demand->licences[i].position] =
            pool->licences[demand->licences[i].position];
    bitmap_assign(queue->allowed, attempt->nodes);
    if (queue->windows)
        windows_narrow(queue->windows, &query, queue->allowed, trial);
    if (!seating && attempt->lane->terms->charge_count > 0)
        seating = &queue->trial;
    return charges_place(queue, attempt->lane, trial, queue->allowed, seating);
}
