#include "sched/claims/victims.h"

#include <math.h>

#include "base/alloc.h"
#include "base/compare.h"
#include "sched/queue/work.h"

enum {
    /* A job that reaches its own time limit within the grace has this long to tidy up. */
    OVERRUN_MS = 2000,
    /* The exact search looks at so many nodes in all, for so many candidates at most. */
    MOST_NODES_TRIED = 60000,
    MOST_SEARCHED = 64,
};

/* Any loss outweighs these, which only make fewer victims better than more. */
#define LOSS_OF_WARNED 0.001
#define LEAST_LOSS 1.0

struct search {
    const struct claim_attempt *attempt;
    struct pool *pool;
    struct victim *all;
    size_t all_count;
    struct victim **order; /* those that can be told soon enough, and cost something */
    size_t count;
    int64_t start_ms;
    struct seating seating;

    enum fate *best; /* by position in `all` */
    double least_loss;
    int64_t tries_left;
};

static int64_t work_done_ms(const struct tenure *tenure, int64_t now_ms)
{
    return GREATER((tenure->paused_ms ? tenure->paused_ms : now_ms) - tenure->clock_ms, 0);
}

static void find_times(struct victim *victim, int64_t now_ms)
{
    const struct holding *holding = victim->holding;
    const struct tenure *tenure = &holding->tenure;
    int64_t grace_ms = tenure->paused_ms ? 0 : victim->rule->grace_s * 1000;
    victim->tell_ms = now_ms;
    if (tenure->notice != NOTICE_NONE) {
        victim->gone_ms = tenure->due_ms + (tenure->notice == NOTICE_STOPPING ? grace_ms : 0);
        return;
    }
    if (victim->rule->min_run_s)
        victim->tell_ms = GREATER(now_ms, tenure->start_ms + victim->rule->min_run_s * 1000);
    victim->gone_ms = victim->tell_ms + grace_ms;
    victim->runs_out = holding->end_ms <= victim->gone_ms && holding->end_ms == tenure->limit_ms;
    if (!victim->runs_out)
        return;
    victim->gone_ms = LESSER(victim->gone_ms, holding->end_ms + OVERRUN_MS);
    victim->tell_ms = GREATER(now_ms, victim->gone_ms - grace_ms);
}

static struct victim size_up(const struct claim_attempt *attempt, struct holding *holding,
                             size_t node)
{
    const struct queue *queue = attempt->queue;
    const struct tenure *tenure = &holding->tenure;
    const struct site_condo *condo = attempt->as_owner ? queue->site->nodes[node].condo : NULL;
    struct victim victim = {holding, condo, condo ? &condo->rule : &holding->terms->rule,
                            .mildest = holding->promised, .fate = holding->promised};
    find_times(&victim, queue->now_ms);
    bool is_staying = tenure->notice == NOTICE_NONE || tenure->notice == NOTICE_TO_PAUSE;
    if (!is_staying || victim.runs_out) {
        victim.loss = LOSS_OF_WARNED * (tenure_is_warned(tenure) ? 2 : 1);
        return victim;
    }
    victim.loss = LEAST_LOSS + (double)holding->extent.of[MEASURE_CPUS] *
                                   (double)work_done_ms(tenure, victim.gone_ms);
    if (victim.rule->mode == PREEMPT_MODE__PREEMPT_SUSPEND && !tenure->paused_ms)
        victim.mildest = FATE_PAUSES;
    return victim;
}

/* In the order of the nodes. */
static GArray *list_candidates(const struct claim_attempt *attempt)
{
    GArray *all = g_array_new(false, false, sizeof(struct victim));
    uint64_t listing = ++attempt->queue->zones->listings;
    BITMAP_FOR_EACH (node, attempt->nodes) {
        const GPtrArray *tenants = attempt->queue->zones->tenants[node];
        attempt->queue->work += WORK_TO_VISIT_HOLDING * (int64_t)tenants->len;
        for (guint i = 0; i < tenants->len; i++) {
            struct holding *holding = tenants->pdata[i];
            if (holding->listed_in == listing || holding->promised == FATE_LEAVES ||
                !claim_outranks(attempt, holding, holding_seat_on(holding, node)))
                continue;
            holding->listed_in = listing;
            struct victim victim = size_up(attempt, holding, node);
            victim.node = node;
            if (!attempt->only_told || holding->tenure.notice != NOTICE_NONE || victim.runs_out)
                g_array_append_val(all, victim);
        }
    }
    return all;
}

static void set_fate(struct search *search, struct victim *victim, enum fate fate)
{
    claim_shift(search->attempt, victim->holding, victim->fate, fate, search->pool);
    victim->fate = fate;
}

static bool fits(struct search *search, struct seating *seating)
{
    return claim_fits(search->attempt, search->pool, search->start_ms, seating);
}

/* Whether it still fits with a milder fate for this one, which it then keeps. */
static bool spare(struct search *search, struct victim *victim, enum fate fate)
{
    enum fate was = victim->fate;
    set_fate(search, victim, fate);
    if (fate == was || fits(search, NULL))
        return true;
    set_fate(search, victim, was);
    return false;
}

static void take_first(struct search *search, size_t count)
{
    for (size_t i = 0; i < search->count; i++)
        set_fate(search, search->order[i], i < count ? FATE_LEAVES : search->order[i]->mildest);
}

static void sort(struct search *search, int (*compare)(const void *, const void *))
{
    qsort(search->order, search->count, sizeof(struct victim *), compare);
}

static const struct victim *victim_at(const void *slot)
{
    return *(const struct victim *const *)slot;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct victim *a = victim_at(left);
    const struct victim *b = victim_at(right);
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->node != b->node)
        return COMPARE(a->node, b->node);
    return a->holding->id != b->holding->id ? COMPARE(a->holding->id, b->holding->id)
                                            : COMPARE(a, b);
}

/* Lets in those that can be told by then, and supposes that they all leave. */
static bool fits_by(struct search *search, int64_t tell_ms)
{
    search->count = 0;
    search->start_ms = search->attempt->queue->now_ms;
    for (struct victim *victim = search->all; victim < search->all + search->all_count; victim++) {
        bool is_in = victim->tell_ms <= tell_ms;
        set_fate(search, victim, is_in ? FATE_LEAVES : victim->holding->promised);
        if (!is_in)
            continue;
        search->order[search->count++] = victim;
        search->start_ms = GREATER(search->start_ms, victim->gone_ms);
    }
    return fits(search, NULL);
}

/* The owner's wait comes before the guests' loss. */
static bool find_soonest(struct search *search)
{
    int64_t now_ms = search->attempt->queue->now_ms;
    if (fits_by(search, now_ms))
        return true;
    AUTO_FREE int64_t *times = xcalloc(search->all_count, sizeof *times);
    size_t count = 0;
    for (size_t i = 0; i < search->all_count; i++)
        if (search->all[i].tell_ms > now_ms)
            times[count++] = search->all[i].tell_ms;
    qsort(times, count, sizeof *times, compare_int64);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (fits_by(search, times[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    return low < count && fits_by(search, times[low]);
}

static bool shares_a_node(const struct holding *holding, const struct bitmap *nodes)
{
    for (size_t i = 0; i < holding->seating.count; i++)
        if (bitmap_has(nodes, holding->seating.seats[i].node))
            return true;
    return false;
}

static enum fate fate_if_spared(const struct victim *victim, bool wholly)
{
    return wholly ? victim->holding->promised : victim->mildest;
}

/* Spares all that it can, from the last. Those on other nodes than the job's go at one stroke. */
static void prune(struct search *search, bool wholly)
{
    AUTO_FREE struct bitmap *used = bitmap_new(search->pool->site->node_count);
    AUTO_FREE enum fate *before = xcalloc(search->count, sizeof *before);
    if (fits(search, &search->seating))
        for (size_t i = 0; i < search->seating.count; i++)
            bitmap_set(used, search->seating.seats[i].node, true);
    for (size_t i = 0; i < search->count; i++) {
        struct victim *victim = search->order[i];
        before[i] = victim->fate;
        if (!victim->holding->licence_count && !shares_a_node(victim->holding, used))
            set_fate(search, victim, fate_if_spared(victim, wholly));
    }
    if (!fits(search, NULL))
        for (size_t i = 0; i < search->count; i++)
            set_fate(search, search->order[i], before[i]);
    for (size_t i = search->count; i-- > 0;)
        spare(search, search->order[i], fate_if_spared(search->order[i], wholly));
}

static void keep_if_best(struct search *search)
{
    double loss = 0;
    for (size_t i = 0; i < search->count; i++)
        loss += search->order[i]->fate == FATE_LEAVES ? search->order[i]->loss : 0;
    if (loss >= search->least_loss)
        return;
    search->least_loss = loss;
    for (size_t i = 0; i < search->all_count; i++)
        search->best[i] = search->all[i].fate;
}

/* The fewest from the head of the order that will do, less those that are not needed. */
static void try_in_order(struct search *search)
{
    sort(search, compare_ranks);
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        size_t middle = LESSER((low + high) / 2, 2 * low);
        take_first(search, middle);
        if (fits(search, NULL))
            high = middle;
        else
            low = middle + 1;
    }
    take_first(search, low);
    prune(search, false);
    keep_if_best(search);
}

static void rank_by_loss(struct search *search, bool for_each_cpu)
{
    for (size_t i = 0; i < search->count; i++) {
        struct victim *victim = search->order[i];
        int64_t cpus =
            for_each_cpu ? holding_seat_on(victim->holding, victim->node)->amount.cpus : 1;
        victim->rank = victim->loss / (double)GREATER(cpus, 1);
    }
}

/* By what it would cost to clear the node, which `all` has them in the order of. */
static void rank_by_node(struct search *search)
{
    for (size_t from = 0, to = 0; from < search->all_count; from = to) {
        double loss = 0;
        for (; to < search->all_count && search->all[to].node == search->all[from].node; to++)
            loss += search->all[to].loss;
        for (size_t i = from; i < to; i++)
            search->all[i].rank = loss;
    }
}

/* Where slices are bounded, a review that has used up half of one takes the best so far. */
static bool is_hurried(const struct search *search)
{
    const struct queue *queue = search->attempt->queue;
    return queue->pace.slice_work && queue->work > queue->pace.slice_work / 2;
}

/* Branch and bound over the first `count`, who all leave so far. From the dearest down, each is
 * spared if it can be, and on the way back up is tried as a victim instead. */
static void search_exactly(struct search *search, size_t count, int64_t try_cost)
{
    size_t undecided = count;
    double loss[MOST_SEARCHED + 1] = {0}; /* of the decided ones, by how many are not */
    for (; search->tries_left > 0 && !is_hurried(search); search->tries_left -= try_cost) {
        if (undecided > 0 && loss[undecided] < search->least_loss) {
            struct victim *victim = search->order[--undecided];
            bool is_spared = spare(search, victim, victim->mildest);
            loss[undecided] = loss[undecided + 1] + (is_spared ? 0 : victim->loss);
            continue;
        }
        if (undecided == 0)
            keep_if_best(search);
        while (undecided < count && search->order[undecided]->fate == FATE_LEAVES)
            undecided++;
        if (undecided == count)
            return;
        set_fate(search, search->order[undecided], FATE_LEAVES);
        loss[undecided] += search->order[undecided]->loss;
    }
}

static void find_least_loss(struct search *search)
{
    rank_by_loss(search, false);
    try_in_order(search);
    if (search->count == 0 || search->least_loss <= search->order[0]->loss || is_hurried(search))
        return;
    rank_by_loss(search, true);
    try_in_order(search);
    rank_by_node(search);
    try_in_order(search);

    /* No better choice can have a victim that loses more than the whole of the best so far. */
    rank_by_loss(search, false);
    sort(search, compare_ranks);
    size_t cheap = 0;
    while (cheap < LESSER(search->count, MOST_SEARCHED) &&
           search->order[cheap]->loss < search->least_loss)
        cheap++;
    take_first(search, cheap);
    if (fits(search, NULL))
        search_exactly(search, cheap, 8 + (int64_t)bitmap_count(search->attempt->nodes));
}

/* Those already told to pause are the last to be spared. */
static void spare_the_unneeded(struct search *search)
{
    for (size_t i = 0; i < search->all_count; i++)
        set_fate(search, &search->all[i], search->best[i]);
    prune(search, false);
    for (size_t i = 0; i < search->count; i++) {
        const struct holding *holding = search->order[i]->holding;
        search->order[i]->rank = holding->tenure.notice == NOTICE_NONE;
    }
    sort(search, compare_ranks);
    prune(search, true);
}

static bool choose(struct search *search, struct seating *seating)
{
    if (!find_soonest(search))
        return false;
    if (search->pool->site->evicts_in_node_order) {
        for (size_t i = 0; i < search->count; i++)
            search->order[i]->rank = search->order[i]->holding->tenure.notice == NOTICE_NONE;
        try_in_order(search);
    } else {
        find_least_loss(search);
    }
    spare_the_unneeded(search);
    return fits(search, seating);
}

GArray *victims_choose(const struct claim_attempt *attempt, struct seating *seating)
{
    GArray *all = list_candidates(attempt);
    AUTO_FREE struct victim **order = xcalloc(all->len, sizeof(struct victim *));
    AUTO_FREE enum fate *best = xcalloc(all->len, sizeof *best);
    struct search search = {attempt,
                            attempt->queue->zones->left,
                            (struct victim *)(void *)all->data,
                            all->len,
                            order,
                            .best = best,
                            .least_loss = INFINITY,
                            .tries_left = MOST_NODES_TRIED};
    bool found = choose(&search, seating);
    seating_free(&search.seating);
    guint kept = 0;
    for (size_t i = 0; i < search.all_count; i++) {
        struct victim *victim = &search.all[i];
        if (!found)
            set_fate(&search, victim, victim->holding->promised);
        if (victim->fate == victim->holding->promised)
            continue;
        victim->holding->promised = victim->fate;
        search.all[kept++] = *victim;
    }
    g_array_set_size(all, kept);
    if (!found)
        g_array_unref(g_steal_pointer(&all));
    return all;
}
