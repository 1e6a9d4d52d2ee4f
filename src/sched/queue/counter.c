#include "sched/queue/counter.h"

#include "base/macros.h"
#include "base/time_units.h"
#include "model/job.h"
#include "sched/demand/load.h"
#include "sched/place/compound.h"

/* Past any cap, and small enough that many can be added up. */
#define MOST_COST (INT64_C(1) << 56)

static int64_t counted_limit_s(int64_t limit_s)
{
    return limit_s == TIME_UNLIMITED ? YEAR_S : limit_s;
}

struct counted_time counted_time_from(int64_t start_ms, int64_t limit_s)
{
    return (struct counted_time){counted_limit_s(limit_s),
                                 start_ms / 1000 + counted_limit_s(limit_s)};
}

struct extent extent_of_seating(const struct seating *seating)
{
    struct extent extent = {{[MEASURE_JOBS] = 1, [MEASURE_NODES] = (int64_t)seating->count}};
    for (size_t i = 0; i < seating->count; i++) {
        const struct amount *amount = &seating->seats[i].amount;
        extent.of[MEASURE_CPUS] += amount->cpus;
        extent.of[MEASURE_MEMORY_MIB] += amount->memory_mib;
        extent.of[MEASURE_GPUS] += amount->gpus ? (int64_t)gpu_set_count(amount->gpus) : 0;
    }
    return extent;
}

static struct extent extent_of_plain(const struct demand *demand)
{
    struct load least = load_least(demand);
    struct load total = {GREATER(demand->tasks, least.tasks * demand->min_nodes),
                         GREATER(demand->gpus.lots, least.lots * demand->min_nodes)};
    if (demand->gpus.lot_size && demand->gpus.basis == GRES_BASIS__FOR_EACH_TASK)
        total.lots = GREATER(total.lots, total.tasks);
    int64_t cpus = GREATER(load_cpus(demand, total), load_cpus(demand, least) * demand->min_nodes);
    int64_t gpus = load_gpus(demand, total);
    int64_t units = 0;
    if (demand->memory_basis == MEMORY_BASIS__PER_NODE)
        units = demand->min_nodes;
    else if (demand->memory_basis == MEMORY_BASIS__PER_CPU)
        units = cpus;
    else if (demand->memory_basis == MEMORY_BASIS__PER_GPU)
        units = gpus;
    return (struct extent){{1, cpus, demand->min_nodes, units * demand->memory_mib, gpus}};
}

static struct extent extent_of_parts(const struct demand *demand)
{
    struct extent sum = {{0}};
    for (size_t i = 0; i < demand->part_count; i++) {
        struct extent one = extent_of_plain(demand->parts[i].demand);
        for (size_t m = 0; m < COUNT_OF(sum.of); m++)
            sum.of[m] += LESSER(one.of[m], INT32_MAX) * demand->parts[i].copies;
    }
    sum.of[MEASURE_JOBS] = 1;
    sum.of[MEASURE_NODES] = demand->min_nodes;
    return sum;
}

struct extent extent_of_demand(const struct demand *demand)
{
    return compound_is_sum(demand) ? extent_of_parts(demand) : extent_of_plain(demand);
}

/* The sums wrap, and what is worked out from them is still right. */
static int64_t add_product(int64_t sum, int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)sum + (uint64_t)a * (uint64_t)b);
}

void counter_book(struct counter *counter, const struct extent *extent, struct counted_time time,
                  bool holding)
{
    int64_t amount = holding ? extent->of[counter->measure] : -extent->of[counter->measure];
    if (counter->each_job)
        return;
    if (!time.paused || counter->basis != COUNTER_TIME_LEFT)
        counter->held += amount;
    if (counter->basis != COUNTER_HELD)
        counter->seconds = add_product(
            counter->seconds, amount, counter->basis == COUNTER_BUDGET ? time.limit_s : time.end_s);
}

int64_t counter_use(const struct counter *counter, int64_t now_ms)
{
    if (counter->basis == COUNTER_HELD)
        return counter->held;
    if (counter->basis == COUNTER_BUDGET)
        return counter->spent + counter->seconds;
    return GREATER(add_product(counter->seconds, -counter->held, now_ms / 1000), 0);
}

int64_t counter_cost(const struct counter *counter, const struct extent *extent, int64_t limit_s)
{
    int64_t cost = extent->of[counter->measure];
    if (counter->basis != COUNTER_HELD &&
        __builtin_mul_overflow(cost, counted_limit_s(limit_s), &cost))
        return MOST_COST;
    return LESSER(cost, MOST_COST);
}

int64_t counter_room_ms(const struct counter *counter, int64_t cost, int64_t now_ms)
{
    int64_t excess = counter_use(counter, now_ms) + cost - counter->cap;
    if (excess <= 0 || cost == 0)
        return now_ms;
    if (counter->basis != COUNTER_TIME_LEFT || cost > counter->cap || counter->held <= 0)
        return 0;
    return (now_ms / 1000 + (excess + counter->held - 1) / counter->held) * 1000;
}
