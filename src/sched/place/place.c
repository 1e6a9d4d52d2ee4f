#include "sched/place/place.h"

#include "base/alloc.h"
#include "sched/place/compound.h"
#include "sched/place/groups.h"
#include "sched/place/share_out.h"
#include "sched/place/shortlist.h"
#include "sched/queue/work.h"

enum {
    FEW_NODES = 128,  /* are worked on without allocating */
    MANY_NODES = 256, /* are folded, and first cut down to a shortlist */
};

int seat_compare(const void *a, const void *b)
{
    return COMPARE(((const struct seat *)a)->node, ((const struct seat *)b)->node);
}

void seating_free(struct seating *seating)
{
    free(seating->seats);
    free(seating->pieces);
    *seating = (struct seating){0};
}

size_t seating_switch_level(const struct site *site, const struct seating *seating)
{
    size_t level = 0;
    size_t first = site->nodes[seating->seats[0].node].island;
    for (size_t i = 1; i < seating->count; i++) {
        size_t island = site->nodes[seating->seats[i].node].island;
        while (site_switch_at(site, island, level) != site_switch_at(site, first, level))
            level++;
    }
    return level;
}

int64_t place_capacity(const struct demand *demand, const struct site_partition *partition,
                       const struct pool *pool, size_t node)
{
    if (demand->kind != DEMAND_PLAIN)
        return compound_capacity(demand, partition, pool, node);
    return load_most(demand, partition, &pool->site->nodes[node], pool->free[node]).tasks;
}

static struct goal goal_of(const struct attempt *attempt)
{
    const struct demand *demand = attempt->demand;
    const struct demand_way *way = attempt->way;
    return (struct goal){
        {way->min_nodes, demand->tasks, demand->gpus.lots, (int64_t)demand->required_count},
        way->max_nodes,
        way->constraint,
        way->contiguous,
    };
}

/* The cheapest of tests, which is all that most jobs that must wait ever get. */
static bool has_cpus(const struct attempt *attempt, struct open_nodes open)
{
    const struct demand *demand = attempt->demand;
    int64_t each = load_cpus(demand, load_least(demand));
    int64_t nodes = attempt->way->min_nodes;
    int64_t cpus = demand->tasks * demand->cpus_per_task;
    for (size_t i = 0; i < open.count && (nodes > 0 || cpus > 0); i++) {
        int64_t free_cpus = attempt->pool->free[open.items[i]].cpus;
        if (free_cpus >= each) {
            nodes -= open_nodes_length(open, i);
            cpus -= free_cpus * open_nodes_length(open, i);
        }
    }
    return nodes <= 0 && cpus <= 0;
}

/* A test that spares judging most nodes: is it emptier than the best, or its twin? */
static bool is_no_better(const struct attempt *attempt, size_t node, const struct candidate *best)
{
    const struct amount *room = &attempt->pool->free[node];
    if (best->grade != attempt->way->lowest_grade || best->grade >= SITE_GPU_GRADE)
        return false;
    return room->cpus > best->free_cpus ||
           (room->cpus == best->free_cpus && room->memory_mib >= best->free_memory_mib);
}

/* The best node that holds the whole job, or with `any` the first. */
static bool find_lone_node(struct attempt *attempt, struct open_nodes open, bool any,
                           struct candidate *best)
{
    struct tally least = goal_of(attempt).least;
    bool found = false;
    for (size_t i = 0; i < open.count && !(found && any); i++) {
        if (attempt->pool->free[open.items[i]].cpus < least.tasks ||
            (found && is_no_better(attempt, open.items[i], best)))
            continue;
        const struct candidate *candidate = candidate_judge(attempt, open.items[i]);
        pool_note_work(attempt->pool, WORK_TO_JUDGE_NODE);
        if (candidate && tally_reaches(tally_of(candidate), least) &&
            (!found || candidate_compare(candidate, best) < 0)) {
            *best = *candidate;
            found = true;
        }
    }
    return found;
}

/* Plainer nodes might hold it between them, and an idle node is best taken from a full island. */
static bool is_surely_best(const struct attempt *attempt, const struct candidate *lone)
{
    const struct demand_way *way = attempt->way;
    if (way->wanted_nodes > 1 || (way->max_nodes > 1 && lone->grade > way->lowest_grade))
        return false;
    return !way->within_fabric || lone->strands || lone->spared ||
           lone->free_cpus < attempt->pool->site->nodes[lone->node].cpus;
}

/* Leaves out those that are too small even beside the largest. Gives what the rest come to. */
static struct tally gather(struct attempt *attempt, struct open_nodes open,
                           struct candidate *storage, struct candidate_list *list)
{
    bool off_gpu_nodes = attempt->demand->relaxed && attempt->way->off_gpu_nodes;
    struct load largest = {0};
    size_t count = 0;
    for (size_t i = 0; i < open.count; i++) {
        const struct candidate *candidate = candidate_judge(attempt, open.items[i]);
        if (!candidate || (off_gpu_nodes && candidate->spared))
            continue;
        storage[count++] = *candidate;
        largest.tasks = GREATER(largest.tasks, candidate->capacity.tasks);
        largest.lots = GREATER(largest.lots, candidate->capacity.lots);
    }
    int64_t others = attempt->way->max_nodes - 1;
    struct tally tally = {0};
    for (const struct candidate *candidate = storage; candidate < storage + count; candidate++) {
        if (candidate->capacity.tasks + others * largest.tasks < attempt->demand->tasks ||
            candidate->capacity.lots + others * largest.lots < attempt->demand->gpus.lots)
            continue;
        list->items[list->count++] = candidate;
        tally = tally_add(tally, tally_of(candidate), 1);
    }
    return tally;
}

/* Whether the first few will do, for a job with no rule about which nodes go together. */
static bool plainly_fits(const struct goal *goal, const struct demand_way *way,
                         struct candidate_list all)
{
    if (way->within_fabric || way->contiguous || way->constraint->set_count ||
        way->constraint->quota_count)
        return false;
    struct tally tally = {0};
    for (size_t i = 0; i < all.count && tally.nodes < goal->max_nodes; i++)
        tally = tally_add(tally, tally_of(all.items[i]), 1);
    return tally_reaches(tally, goal->least);
}

/* Lets in one grade after another, for as long as that could save an island. */
static bool search_by_grade(struct search *search, struct candidate_list all)
{
    search->best.count = 0;
    for (size_t end = 1; end <= all.count; end++) {
        const struct candidate *last = all.items[end - 1];
        const struct candidate *next = end < all.count ? all.items[end] : NULL;
        if (next && (next->required || (!last->required && next->grade == last->grade)))
            continue;
        if (groups_search(search, (struct candidate_list){all.items, end}) &&
            (search->any || search->score.spans[0] == 1))
            break;
    }
    return search->best.count > 0;
}

/* The fewest islands are not always found, so one that holds out looks where choose would. */
static bool fits_on(struct search *search, struct candidate_list from, int64_t nodes)
{
    search->any = true;
    search->best.count = 0;
    search->goal.least.nodes = nodes;
    return search->holds_out ? search_by_grade(search, from) : groups_search(search, from);
}

/* Of its range. It is known to fit on the least. */
static int64_t most_nodes(struct search *search, struct candidate_list from)
{
    int64_t low = search->way->min_nodes;
    int64_t high = LESSER(search->way->wanted_nodes, (int64_t)from.count);
    for (int64_t tried = high; low < high; tried = (low + high + 1) / 2) {
        if (fits_on(search, from, tried))
            low = tried;
        else
            high = tried - 1;
    }
    return low;
}

static bool choose(struct search *search, struct candidate_list all)
{
    struct candidate_list plain = all;
    while (plain.count > 0 && plain.items[plain.count - 1]->spared &&
           !plain.items[plain.count - 1]->required)
        plain.count--;
    if (plain.count < all.count && fits_on(search, plain, search->way->min_nodes))
        all = plain;
    search->goal.least.nodes = most_nodes(search, all);
    search->any = false;
    return search_by_grade(search, all);
}

/* Among nodes that are not folded. With `one_island`, no other placement will do. */
static bool search_among(struct attempt *attempt, struct open_nodes open, bool one_island,
                         struct seating *seating)
{
    struct candidate few[FEW_NODES];
    const struct candidate *few_slots[3 * FEW_NODES];
    bool is_few = open.count <= FEW_NODES;
    AUTO_FREE struct candidate *many = is_few ? NULL : xrealloc(NULL, open.count, sizeof *many);
    AUTO_CANDIDATES struct candidate_list many_slots =
        is_few ? (struct candidate_list){0} : candidates_new(3 * open.count);
    const struct candidate **slots = is_few ? few_slots : many_slots.items;
    struct candidate_list all = {slots};
    struct search search = {
        .site = attempt->pool->site,
        .way = attempt->way,
        .goal = goal_of(attempt),
        .holds_out = attempt->demand->relaxed != NULL,
        .best = {slots + open.count},
        .trial = {slots + 2 * open.count},
    };
    pool_note_work(attempt->pool, open.count * WORK_TO_JUDGE_NODE);
    if (!tally_reaches(gather(attempt, open, is_few ? few : many, &all), search.goal.least))
        return false;
    if (!seating && plainly_fits(&search.goal, attempt->way, all))
        return true;
    pool_note_work(attempt->pool, all.count * WORK_TO_RANK_NODE);
    candidates_sort(all);
    if (!seating)
        return fits_on(&search, all, attempt->way->min_nodes);
    if (!choose(&search, all) || (one_island && search.score.spans[0] > 1))
        return false;
    share_out(attempt, search.best, seating);
    return true;
}

/* Where any nodes can go together, those of a run are taken in order. One more than the job could
 * take stands for the rest. */
static size_t most_needed_of_a_run(const struct attempt *attempt)
{
    bool takes_in_order = !attempt->way->within_fabric && !shortlist_has_other_rules(attempt) &&
                          !attempt->demand->gpus.lots;
    return takes_in_order ? (size_t)attempt->way->max_nodes + 1 : SIZE_MAX;
}

static bool place_on_several(struct attempt *attempt, struct open_nodes open,
                             struct seating *seating)
{
    if (open.node_count <= MANY_NODES)
        return search_among(attempt, open, false, seating);
    AUTO_FREE uint32_t *storage = xrealloc(NULL, open.node_count, sizeof *storage);
    /* Whether it fits at all is mostly plain from the first few. */
    if (!seating && !attempt->demand->relaxed && !shortlist_has_other_rules(attempt) &&
        search_among(attempt, open_nodes_unfold(open, FEW_NODES, SIZE_MAX, storage), false, NULL))
        return true;
    struct goal goal = goal_of(attempt);
    struct open_nodes listed = shortlist_islands(attempt, &goal, open, storage);
    if (listed.count > 0 && search_among(attempt, listed, true, seating))
        return true;
    if (open.lengths)
        open = open_nodes_unfold(open, SIZE_MAX, most_needed_of_a_run(attempt), storage);
    return search_among(attempt, open, false, seating);
}

static bool place_on(struct attempt *attempt, struct open_nodes open, struct seating *seating)
{
    const struct demand_way *way = attempt->way;
    if (!has_cpus(attempt, open))
        return false;
    if (way->min_nodes > 1 || way->constraint->quota_count)
        return place_on_several(attempt, open, seating);
    struct candidate lone = {0};
    if (!find_lone_node(attempt, open, !seating, &lone))
        return way->max_nodes > 1 && place_on_several(attempt, open, seating);
    if (!seating || (open.node_count > 1 && !is_surely_best(attempt, &lone) &&
                     place_on_several(attempt, open, seating)))
        return true;
    const struct candidate *chosen = &lone;
    share_out(attempt, (struct candidate_list){&chosen, 1}, seating);
    return true;
}

bool place_by_way(const struct demand *demand, const struct site_partition *partition,
                  const struct demand_way *way, const struct pool *pool,
                  const struct bitmap *allowed, struct seating *seating)
{
    uint32_t few[FEW_NODES];
    AUTO_FREE uint32_t *many = NULL;
    pool_note_work(pool, WORK_TO_TRY_PLACING);
    size_t count = 0; /* matters only on a large site */
    if (pool->site->node_count > FEW_NODES) {
        count = bitmap_count_common(way->nodes, allowed, pool->roomy);
        if ((int64_t)count < way->min_nodes)
            return false;
        many = count > FEW_NODES ? xrealloc(NULL, 2 * count, sizeof *many) : NULL;
    }
    uint32_t *nodes = many ? many : few;
    /* A node that the job names is unlike its neighbours. */
    struct open_nodes open =
        count > MANY_NODES && !demand->required_count
            ? open_nodes_fold(pool, way->nodes, allowed, count, nodes)
            : open_nodes_of(nodes, bitmap_list_common(way->nodes, allowed, pool->roomy, nodes));
    if ((int64_t)open.node_count < way->min_nodes || demand->max_nodes < way->min_nodes)
        return false;
    pool_note_work(pool, open.count * WORK_TO_GLANCE_AT_NODE);
    struct demand_way narrowed = *way;
    narrowed.max_nodes = LESSER(way->max_nodes, demand->max_nodes);
    narrowed.wanted_nodes =
        GREATER(LESSER(way->wanted_nodes, demand->wanted_nodes), way->min_nodes);
    struct attempt attempt = {demand, partition, &narrowed, pool};
    return place_on(&attempt, open, seating);
}

bool place_in_partition(const struct demand *demand, const struct demand_choice *choice,
                        const struct pool *pool, const struct bitmap *allowed,
                        struct seating *seating)
{
    AUTO_FREE struct bitmap *mounted = NULL;
    if (demand->filesystems & pool->troubled) {
        allowed = mounted = bitmap_copy(allowed);
        pool_keep_mounted(pool, demand->filesystems, mounted);
    }
    if (demand->kind != DEMAND_PLAIN)
        return compound_place(demand, choice, pool, allowed, seating);
    for (size_t i = 0; i < choice->way_count; i++)
        if (place_by_way(demand, choice->partition, &choice->ways[i], pool, allowed, seating))
            return true;
    return false;
}

bool place(const struct demand *demand, const struct pool *pool, const struct bitmap *allowed,
           struct seating *seating)
{
    for (size_t i = 0; i < demand->choice_count; i++)
        if (place_in_partition(demand, &demand->choices[i], pool, allowed, seating))
            return true;
    return false;
}

bool place_licences(const struct demand *demand, const struct pool *pool, const int64_t *reserved)
{
    for (size_t i = 0; i < demand->licence_count; i++) {
        size_t position = demand->licences[i].position;
        if (pool->licences[position] - (reserved ? reserved[position] : 0) <
            demand->licences[i].count)
            return false;
    }
    return true;
}
