#include "sched/demand/need.h"

#include <glib.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "model/job.h"
#include "sched/demand/load.h"
#include "sched/place/compound.h"

int32_t need_clamp(int64_t number)
{
    return (int32_t)LESSER(GREATER(number, 0), INT32_MAX);
}

void need_lower(struct need *need, const struct need *other)
{
    for (int i = 0; i < NEED_PARTS; i++)
        need->of[i] = LESSER(need->of[i], other->of[i]);
}

struct need supply_as_offer(struct supply supply, int32_t seconds)
{
    struct need offer = {{
        [NEED_CPUS] = need_clamp(supply.cpus),
        [NEED_MEMORY_MIB] = need_clamp(supply.memory_mib),
        [NEED_GPUS] = need_clamp(supply.gpus),
        [NEED_NODES] = need_clamp(supply.nodes),
        [NEED_NODE_CPUS] = need_clamp(supply.most_cpus),
        [NEED_NODE_MEMORY_MIB] = need_clamp(supply.most_memory_mib),
        [NEED_NODE_GPUS] = need_clamp(supply.most_gpus),
        [NEED_SECONDS] = seconds,
    }};
    for (int i = NEED_EACH_CPUS; i < NEED_PARTS; i++)
        offer.of[i] = INT32_MAX;
    return offer;
}

static struct amount least_on_any_node(const struct site *site, const struct demand *demand)
{
    struct load load = load_least(demand);
    struct amount least = {INT64_MAX, INT64_MAX, demand->tmp_mib, (gpu_set)load_gpus(demand, load)};
    load.lots = LESSER(load.lots, 1);
    if (compound_is_sum(demand))
        return (struct amount){.cpus = demand->min_cpus_per_node};
    for (size_t i = 0; i < demand->choice_count; i++) {
        const struct demand_choice *choice = &demand->choices[i];
        FOR_EACH_UNLIKE_NODE (n, site, choice->nodes) {
            const struct site_node *node = &site->nodes[n];
            struct amount cost =
                load_cost(demand, choice->partition, node, load, amount_of_node(node).gpus);
            least.cpus = LESSER(least.cpus, cost.cpus);
            least.memory_mib = LESSER(least.memory_mib, cost.memory_mib);
        }
    }
    return least;
}

static void need_part(struct need *need, enum need_part in_all, enum need_part on_node,
                      int64_t total, int64_t on_each, const struct demand *demand)
{
    need->of[in_all] = need_clamp(GREATER(total, on_each * demand->min_nodes));
    need->of[on_node] =
        need_clamp(GREATER(on_each, (total + demand->max_nodes - 1) / demand->max_nodes));
}

static void need_time(struct need *need, const struct demand *demand)
{
    need->of[NEED_SECONDS] =
        demand->time_limit_s == TIME_UNLIMITED ? INT32_MAX : need_clamp(demand->time_limit_s);
    need->of[NEED_CLEAR_OF_WINDOWS] = !demand->window && demand->time_limit_s != TIME_UNLIMITED;
}

struct mould *mould_new(const struct site *site, struct demand *demand)
{
    struct mould *mould = g_atomic_rc_box_new0(struct mould);
    mould->demand = demand;
    mould->least = extent_of_demand(demand);
    mould->on_each_node = least_on_any_node(site, demand);
    if (demand->memory_basis == MEMORY_BASIS__PER_CPU && !demand->whole_cores)
        mould->mib_per_cpu = demand->memory_mib;

    const int64_t *total = mould->least.of;
    const struct amount *each = &mould->on_each_node;
    struct need *need = &mould->need;
    need_part(need, NEED_CPUS, NEED_NODE_CPUS, total[MEASURE_CPUS], each->cpus, demand);
    need_part(need, NEED_MEMORY_MIB, NEED_NODE_MEMORY_MIB, total[MEASURE_MEMORY_MIB],
              each->memory_mib, demand);
    need_part(need, NEED_GPUS, NEED_NODE_GPUS, total[MEASURE_GPUS], (int64_t)each->gpus, demand);
    need->of[NEED_NODES] = need_clamp(demand->min_nodes);
    need->of[NEED_EACH_CPUS] = need_clamp(each->cpus);
    need->of[NEED_EACH_MEMORY_MIB] = need_clamp(each->memory_mib);
    need->of[NEED_EACH_GPUS] = need_clamp((int64_t)each->gpus);
    need->of[NEED_EACH_TMP_MIB] = need_clamp(each->tmp_mib);
    need->of[NEED_MIB_PER_CPU] = need_clamp(mould->mib_per_cpu);
    need_time(need, demand);
    return mould;
}

static struct demand *copy_with_time(const struct demand *demand, int64_t time_limit_s)
{
    struct demand *copy = xmalloc(sizeof *copy);
    *copy = *demand;
    copy->time_limit_s = time_limit_s;
    return copy;
}

struct mould *mould_retime(struct mould *original, int64_t time_limit_s)
{
    struct mould *mould = g_atomic_rc_box_dup(sizeof *original, original);
    mould->lender = NULL;
    mould->original = mould_share(original);
    mould->demand = copy_with_time(original->demand, time_limit_s);
    if (mould->demand->relaxed)
        mould->demand->relaxed = copy_with_time(original->demand->relaxed, time_limit_s);
    need_time(&mould->need, mould->demand);
    return mould;
}

typedef void swap_fn(struct bitmap **own, struct bitmap *lent);

static void swap_each_set(struct demand *demand, const struct demand *lender, swap_fn *swap)
{
    swap(&demand->reach, lender->reach);
    swap(&demand->home, lender->home);
    swap(&demand->required, lender->required);
    for (size_t c = 0; c < demand->choice_count; c++) {
        struct demand_choice *choice = &demand->choices[c];
        swap(&choice->nodes, lender->reach);
        for (size_t w = 0; w < choice->way_count; w++)
            swap(&choice->ways[w].nodes, lender->reach);
    }
    if (!demand->relaxed)
        return;
    demand->relaxed->reach = demand->reach;
    demand->relaxed->home = demand->home;
    demand->relaxed->required = demand->required;
}

static void borrow(struct bitmap **own, struct bitmap *lent)
{
    if (!*own || !lent || !bitmap_equals(*own, lent))
        return;
    free(*own);
    *own = lent;
}

static void give_back(struct bitmap **own, struct bitmap *lent)
{
    if (*own == lent)
        *own = NULL;
}

void mould_borrow_nodes(struct mould *mould, struct mould *lender)
{
    mould->lender = mould_share(lender);
    swap_each_set(mould->demand, lender->demand, borrow);
}

struct mould *mould_share(struct mould *mould)
{
    return g_atomic_rc_box_acquire(mould);
}

static void clear_mould(void *data)
{
    struct mould *mould = data;
    if (mould->original) {
        free(mould->demand->relaxed);
        free(mould->demand);
        g_atomic_rc_box_release_full(mould->original, clear_mould);
        return;
    }
    if (mould->lender) {
        swap_each_set(mould->demand, mould->lender->demand, give_back);
        g_atomic_rc_box_release_full(mould->lender, clear_mould);
    }
    demand_free(mould->demand);
}

void mould_release(struct mould *mould)
{
    g_atomic_rc_box_release_full(mould, clear_mould);
}

bool yield_is_enough(const struct yield *yield, const struct mould *mould)
{
    const int64_t *least = mould->least.of;
    return yield->nodes >= least[MEASURE_NODES] && yield->cpus >= least[MEASURE_CPUS] &&
           yield->gpus >= least[MEASURE_GPUS];
}
