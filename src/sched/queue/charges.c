#include "sched/queue/charges.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "base/time_units.h"
#include "sched/claims/zones.h"

enum {
    SAMPLE_NODES = 128 /* of each kind, are enough to sketch most jobs on */
};

bool charge_applies(const struct charge *charge, const struct site_partition *partition)
{
    return !charge->partition || charge->partition == partition;
}

static int64_t claimed(const struct queue *queue, const struct counter *counter)
{
    return counter->claimed_in == queue->pass.number ? counter->claimed : 0;
}

static void note_refusal(struct queue *queue, struct counter *counter)
{
    counter->refused_in = queue->pass.number;
    zones_note_refusal(queue, counter);
}

/* The first counter that has no room. The pass is woken when time alone will have made some. */
static struct counter *find_full(struct queue *queue, const struct lane *lane, size_t choice,
                                 const struct extent *extent, bool heed_claims)
{
    const struct demand *demand = shape_demand(lane->shape);
    for (size_t i = 0; i < lane->terms->charge_count; i++) {
        const struct charge *charge = &lane->terms->charges[i];
        int64_t cost = counter_cost(charge->counter, extent, demand->time_limit_s);
        if (cost == 0 || !charge_applies(charge, demand->choices[choice].partition))
            continue;
        cost += heed_claims ? claimed(queue, charge->counter) : 0;
        int64_t room_ms = counter_room_ms(charge->counter, cost, queue->now_ms);
        if (room_ms != queue->now_ms) {
            queue->pass.wake_ms = sooner_ms(queue->pass.wake_ms, room_ms);
            note_refusal(queue, charge->counter);
            return charge->counter;
        }
    }
    return NULL;
}

bool charges_might_pass(struct queue *queue, const struct lane *lane)
{
    const struct mould *mould = lane->shape->mould;
    for (size_t i = 0; i < mould->demand->choice_count; i++)
        if (!find_full(queue, lane, i, &mould->least, true))
            return true;
    return false;
}

/* Lowers the demand's most nodes to what the counters of nodes leave. */
static void bound_nodes(struct queue *queue, const struct terms *terms, size_t choice,
                        struct demand *demand)
{
    for (size_t i = 0; i < terms->charge_count; i++) {
        struct counter *counter = terms->charges[i].counter;
        int64_t left = counter->cap - counter->held - claimed(queue, counter);
        if (counter->measure != MEASURE_NODES || counter->basis != COUNTER_HELD ||
            !charge_applies(&terms->charges[i], demand->choices[choice].partition) ||
            left >= demand->max_nodes)
            continue;
        demand->max_nodes = left;
        note_refusal(queue, counter);
    }
    demand->wanted_nodes = LESSER(demand->wanted_nodes, demand->max_nodes);
}

/* Of a range of slots, the most that the counters allow. */
static bool place_slots(struct queue *queue, const struct lane *lane, size_t choice,
                        struct demand *demand, const struct pool *pool,
                        const struct bitmap *allowed, struct seating *seating)
{
    int64_t low = demand->tasks - 1;
    int64_t high = demand->wanted_tasks;
    for (int64_t tried = high; low < high; tried = (low + high + 1) / 2) {
        demand->wanted_tasks = tried;
        bool fits = place_in_partition(demand, &demand->choices[choice], pool, allowed, seating);
        struct extent extent = extent_of_seating(seating);
        if (fits && find_full(queue, lane, choice, &extent, true))
            high = LESSER(tried, extent.of[MEASURE_CPUS]) - 1;
        else if (tried == high)
            return fits;
        else
            low = tried;
    }
    demand->wanted_tasks = low;
    return place_in_partition(demand, &demand->choices[choice], pool, allowed, seating);
}

/* A job with a range of nodes takes fewer, rather than wait for a limit. */
static bool place_in_choice(struct queue *queue, const struct lane *lane, size_t choice,
                            const struct pool *pool, const struct bitmap *allowed,
                            struct seating *seating)
{
    if (find_full(queue, lane, choice, &lane->shape->mould->least, true))
        return false;
    struct demand demand = *lane_demand(queue, lane);
    bound_nodes(queue, lane->terms, choice, &demand);
    if (demand.wanted_tasks > demand.tasks)
        return place_slots(queue, lane, choice, &demand, pool, allowed, seating);
    while (place_in_partition(&demand, &demand.choices[choice], pool, allowed, seating)) {
        struct extent extent = extent_of_seating(seating);
        if (!find_full(queue, lane, choice, &extent, true))
            return true;
        demand.wanted_nodes = LESSER(demand.wanted_nodes, (int64_t)seating->count) - 1;
        if (demand.wanted_nodes < demand.min_nodes)
            break;
    }
    return false;
}

bool charges_place(struct queue *queue, const struct lane *lane, const struct pool *pool,
                   const struct bitmap *allowed, struct seating *seating)
{
    const struct demand *demand = lane_demand(queue, lane);
    if (lane->terms->charge_count == 0)
        return place(demand, pool, allowed, seating);
    for (size_t i = 0; i < demand->choice_count; i++)
        if (place_in_choice(queue, lane, i, pool, allowed, seating))
            return true;
    return false;
}

/* Empty nodes that are alike give the same sketch, so the first few of each kind are tried first.
 */
static bool sketch_on_sample(struct queue *queue, const struct demand *demand,
                             const struct demand_choice *choice)
{
    const struct site *site = queue->site;
    if (site->node_count <= SAMPLE_NODES || demand->kind != DEMAND_PLAIN)
        return false;
    AUTO_FREE struct bitmap *open = bitmap_copy(choice->nodes);
    bitmap_keep(open, queue->usable);
    AUTO_FREE struct bitmap *sample = bitmap_new(site->node_count);
    size_t width = demand->max_nodes == 1 ? 1 : SAMPLE_NODES + 2 * (size_t)demand->min_nodes;
    FOR_EACH_UNLIKE_NODE (node, site, open)
        bitmap_add_between(sample, open, node, LESSER(node + width, site->nodes[node].alike_until));
    return place_in_partition(demand, choice, queue->empty, sample, &queue->trial);
}

const struct sketch *charges_sketches(struct queue *queue, const struct lane *lane)
{
    struct shape *shape = lane->shape;
    const struct demand *demand = lane_demand(queue, lane);
    if (shape->sketched == demand && shape->sketched_as_of == queue->usable_version)
        return shape->sketches;
    struct demand narrowest = *demand;
    narrowest.wanted_nodes = narrowest.min_nodes;
    narrowest.wanted_tasks = LESSER(narrowest.wanted_tasks, narrowest.tasks);
    for (size_t i = 0; i < demand->choice_count; i++) {
        struct sketch *sketch = &shape->sketches[i];
        sketch->possible = sketch_on_sample(queue, &narrowest, &demand->choices[i]) ||
                           place_in_partition(&narrowest, &demand->choices[i], queue->empty,
                                              queue->usable, &queue->trial);
        sketch->extent = sketch->possible ? extent_of_seating(&queue->trial) : shape->mould->least;
    }
    shape->sketched = demand;
    shape->sketched_as_of = queue->usable_version;
    return shape->sketches;
}

struct clearance charges_clear(struct queue *queue, const struct lane *lane, bool heed_claims)
{
    const struct sketch *sketches = charges_sketches(queue, lane);
    struct clearance clearance = {0};
    for (size_t i = 0; i < shape_demand(lane->shape)->choice_count; i++) {
        if (!sketches[i].possible)
            continue;
        struct counter *full = find_full(queue, lane, i, &sketches[i].extent, heed_claims);
        if (!full || !clearance.possible)
            clearance = (struct clearance){true, i, full};
        if (!full)
            break;
    }
    return clearance;
}

static void claim(const struct queue *queue, struct counter *counter, int64_t cost)
{
    counter->claimed = counter->each_job ? 0 : claimed(queue, counter) + cost;
    counter->claimed_in = queue->pass.number;
}

void charges_await(const struct queue *queue, struct counter *counter, int64_t cost)
{
    claim(queue, counter, cost);
    counter->awaited_in = queue->pass.number;
}

void charges_claim(struct queue *queue, const struct lane *lane, size_t choice)
{
    const struct demand *demand = shape_demand(lane->shape);
    const struct extent *extent = &charges_sketches(queue, lane)[choice].extent;
    for (size_t i = 0; i < lane->terms->charge_count; i++) {
        struct counter *counter = lane->terms->charges[i].counter;
        if (!charge_applies(&lane->terms->charges[i], demand->choices[choice].partition))
            continue;
        claim(queue, counter, counter_cost(counter, extent, demand->time_limit_s));
    }
}

void charges_withhold(struct queue *queue, const struct holding *holding)
{
    for (size_t i = 0; i < holding->terms->charge_count; i++) {
        struct counter *counter = holding->terms->charges[i].counter;
        if (counter->refused_in == queue->pass.number &&
            charge_applies(&holding->terms->charges[i], holding->seating.partition))
            claim(queue, counter, counter_cost(counter, &holding->extent, holding->time.limit_s));
    }
    for (size_t i = 0; i < holding->licence_count; i++)
        queue->pass.closed_licences[holding->licences[i].position] += holding->licences[i].count;
}

void charges_book(const struct holding *holding, bool holds)
{
    for (size_t i = 0; i < holding->terms->charge_count; i++)
        if (charge_applies(&holding->terms->charges[i], holding->seating.partition))
            counter_book(holding->terms->charges[i].counter, &holding->extent, holding->time,
                         holds);
}
