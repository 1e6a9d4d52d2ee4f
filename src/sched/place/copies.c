/* Jobs that are copies of chunks: their parts, and the sets of nodes that they are packed on. */
#include "sched/place/copies.h"

#include "base/alloc.h"
#include "model/chunks.h"
#include "sched/place/bins.h"
#include "sched/place/islands.h"
#include "sched/queue/counter.h"

/* Tasks that may go anywhere are so many copies of one task. */
static enum err_code make_copies(Chunk *chunk, struct err *err)
{
    if (chunk->copies)
        return ERR_NONE;
    bool by_node = chunk->memory_basis == MEMORY_BASIS__PER_NODE || chunk->min_cpus_per_node ||
                   chunk->tmp_mib || chunk->tasks_per_node ||
                   (chunk->n_gres && gpus_need(chunk).basis != GRES_BASIS__FOR_EACH_TASK);
    if (chunk->min_nodes > 1 || chunk->max_nodes > 1 || (by_node && !chunk->max_nodes))
        return err_set(err, ERR_UNSUPPORTED,
                       "beside other chunks, one that is not copies can only be a number of tasks");
    chunk->copies = chunk->max_nodes ? 1 : GREATER(chunk->tasks, 1);
    chunk->tasks_per_node = chunk->max_nodes ? GREATER(chunk->tasks, chunk->tasks_per_node) : 1;
    chunk->min_nodes = chunk->max_nodes = 1;
    chunk->tasks = 0;
    return ERR_NONE;
}

static enum err_code add_part(struct demand *demand, const struct site *site,
                              const Resources *resources, struct err *err)
{
    Chunk chunk = resources_chunk(resources, demand->part_count);
    bool apart = chunk.copies && resources->arrangement == ARRANGEMENT__ARRANGE_SCATTERED;
    TRY(make_copies(&chunk, err));
    struct demand *made = NULL;
    TRY(demand_new_bare(site, &chunk, &made, err));
    demand->parts[demand->part_count++] = (struct demand_part){made, chunk.copies, apart};
    if (made->gpus.lots || made->constraint->set_count || made->constraint->quota_count)
        return err_set(err, ERR_UNSUPPORTED,
                       "a chunk cannot have a total of GPUs, nor brackets or counts of features");
    return ERR_NONE;
}

static void bound_by_parts(struct demand *demand, const struct site *site, bool packed)
{
    int64_t copies = 0;
    int64_t lone_copies = 0;
    int64_t cpus = 0;
    demand->min_cpus_per_node = LIMIT_COUNT;
    for (size_t i = 0; i < demand->part_count; i++) {
        const struct demand_part *part = &demand->parts[i];
        int64_t each = LESSER(load_cpus(part->demand, bin_copy_load(part->demand)), LIMIT_COUNT);
        copies += part->copies;
        lone_copies += part->apart ? part->copies : 0;
        cpus += each * part->copies;
        demand->min_cpus_per_node = LESSER(demand->min_cpus_per_node, each);
        if (part->demand->memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT)
            demand->memory_basis = MEMORY_BASIS__PER_CPU; /* of none: the parts have it */
    }
    int64_t largest = 1;
    for (size_t n = 0; n < site->node_count; n++)
        largest = GREATER(largest, site->nodes[n].cpus);
    demand->max_nodes = packed ? 1 : copies;
    demand->min_nodes = GREATER(lone_copies, (cpus + largest - 1) / largest);
    demand->wanted_nodes = demand->min_nodes = LESSER(demand->min_nodes, demand->max_nodes);
}

enum err_code copies_read(struct demand *demand, const struct pool *empty,
                          const Resources *resources, UNUSED const struct bitmap *allowed,
                          struct err *err)
{
    if (*resources->required_nodes || resources->contiguous)
        return err_set(err, ERR_UNSUPPORTED,
                       "a job of chunks cannot have a list of nodes, nor contiguous ones");
    demand->parts = xcalloc(resources->n_chunks, sizeof *demand->parts);
    for (size_t i = 0; i < resources->n_chunks; i++)
        if (add_part(demand, empty->site, resources, err))
            return err_prefix(err, "chunk %zu", i + 1);
    bound_by_parts(demand, empty->site, resources->arrangement == ARRANGEMENT__ARRANGE_PACKED);
    return ERR_NONE;
}

/* The sets that might hold the job, of which the best that does is taken. */
struct offer {
    struct candidate_list nodes;
    int grade;
    int64_t free_cpus;
};

struct hunt {
    struct packing_task task;
    int64_t cpus; /* that the job needs */
    struct offer *offers;
    size_t offer_count;
    size_t level; /* of the switch under which it fitted */
};

static void add_offer(struct hunt *hunt, struct candidate_list nodes)
{
    struct offer offer = {nodes, INT32_MAX, candidates_free_cpus(nodes)};
    if (offer.free_cpus < hunt->cpus || (int64_t)nodes.count < hunt->task.demand->min_nodes)
        return;
    for (size_t i = 0; i < nodes.count; i++)
        offer.grade = LESSER(offer.grade, nodes.items[i]->grade);
    hunt->offers = xgrow(hunt->offers, hunt->offer_count, sizeof *hunt->offers);
    hunt->offers[hunt->offer_count++] = offer;
}

/* The plainest, and then the fullest. */
static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    if (a->grade != b->grade)
        return COMPARE(a->grade, b->grade);
    if (a->free_cpus != b->free_cpus)
        return COMPARE(a->free_cpus, b->free_cpus);
    return COMPARE(a->nodes.items[0]->node, b->nodes.items[0]->node);
}

static bool take_offer(struct hunt *hunt, struct seating *seating)
{
    bool fits = false;
    if (hunt->offer_count > 1)
        qsort(hunt->offers, hunt->offer_count, sizeof *hunt->offers, compare_offers);
    for (size_t i = 0; i < hunt->offer_count && !fits; i++)
        fits = packing_fit(&hunt->task, hunt->offers[i].nodes, seating);
    free(hunt->offers);
    hunt->offers = NULL;
    hunt->offer_count = 0;
    return fits;
}

/* In one of the groups, and under one switch of the hunt's level. */
static bool fit_in_groups(struct hunt *hunt, const struct sets *groups, struct seating *seating)
{
    const struct site *site = hunt->task.pool->site;
    AUTO_FREE struct sets *branches = xcalloc(groups->count, sizeof *branches);
    for (size_t g = 0; g < groups->count; g++) {
        if (site->switch_count == 0) {
            add_offer(hunt, groups->items[g]);
            continue;
        }
        branches[g] = sets_by_switch(site, groups->items[g], hunt->level);
        for (size_t i = 0; i < branches[g].count; i++)
            add_offer(hunt, branches[g].items[i]);
    }
    bool fits = take_offer(hunt, seating);
    for (size_t g = 0; g < groups->count; g++)
        sets_free(&branches[g]);
    return fits;
}

static bool fit_on(struct hunt *hunt, struct candidate_list open, struct seating *seating)
{
    const struct demand *demand = hunt->task.demand;
    hunt->level = 0;
    if (demand->max_nodes == 1) {
        for (size_t i = 0; i < open.count; i++)
            add_offer(hunt, (struct candidate_list){&open.items[i], 1});
        return take_offer(hunt, seating);
    }
    const struct constraint *whole = demand->constraint;
    AUTO_SETS struct sets groups = whole->set_count
                                       ? sets_by_bitmaps(open, whole->sets, whole->set_count)
                                       : sets_by_bitmaps(open, &hunt->task.choice->nodes, 1);
    size_t top = demand->relaxed ? hunt->task.choice->highest_level
                                 : hunt->task.pool->site->top_switch_level;
    for (; hunt->level <= top; hunt->level++) {
        hunt->task.budget = SEARCH_BUDGET;
        if (fit_in_groups(hunt, &groups, seating))
            return true;
    }
    return false;
}

static bool run_hunt(struct hunt *hunt, const struct bitmap *allowed, struct seating *seating)
{
    const struct demand *demand = hunt->task.demand;
    AUTO_CANDIDATES struct candidate_list open =
        candidates_of_nodes(hunt->task.pool, hunt->task.choice->nodes, allowed);
    if ((int64_t)open.count < demand->min_nodes || demand->max_nodes < demand->min_nodes)
        return false;
    hunt->cpus = extent_of_demand(demand).of[MEASURE_CPUS];
    hunt->task.budget = SEARCH_BUDGET;
    for (size_t i = 0; i < demand->part_count; i++)
        hunt->task.prefers |= demand->parts[i].demand->preference != NULL;
    if (hunt->task.prefers && fit_on(hunt, open, seating))
        return true;
    hunt->task.prefers = false;
    hunt->task.budget = SEARCH_BUDGET;
    return fit_on(hunt, open, seating);
}

bool copies_place(const struct demand *demand, const struct demand_choice *choice,
                  const struct pool *pool, const struct bitmap *allowed, struct seating *seating)
{
    struct demand bounded = *demand;
    if (choice->partition->max_nodes)
        bounded.max_nodes = LESSER(bounded.max_nodes, choice->partition->max_nodes);
    struct hunt hunt = {{&bounded, choice, pool}};
    return run_hunt(&hunt, allowed, seating);
}

/* A node for whole-node jobs is for one whose every copy needs all its CPUs, if not for exclusive
 * ones. */
static bool is_of_use(const struct packing_task *task, size_t node)
{
    const struct demand *demand = task->demand;
    const struct site_node *declared = &task->pool->site->nodes[node];
    if (declared->whole_node_jobs_only && !demand->exclusive &&
        !task->choice->partition->whole_nodes && demand->min_cpus_per_node < declared->cpus)
        return false;
    for (size_t i = 0; i < demand->part_count; i++)
        if (packing_capacity(task, i, node) > 0)
            return true;
    return false;
}

enum err_code copies_fill_choice(const struct demand *demand, const struct pool *empty,
                                 const struct bitmap *allowed, struct demand_choice *choice,
                                 struct err *err)
{
    const struct site_partition *partition = choice->partition;
    AUTO_FREE struct bitmap *nodes = bitmap_copy(partition->nodes);
    bitmap_keep(nodes, allowed);
    if (demand->constraint->nodes)
        bitmap_keep(nodes, demand->constraint->nodes);
    struct packing_task task = {demand, choice, empty};
    BITMAP_FOR_EACH (node, nodes)
        bitmap_set(choice->nodes, node, is_of_use(&task, node));
    AUTO_SEATING struct seating seating = {0};
    choice->thrifty = !copies_place(demand, choice, empty, nodes, &seating);
    if (choice->thrifty && !copies_place(demand, choice, empty, nodes, &seating))
        return copies_explain(&task, nodes, err);
    if (seating.count < partition->min_nodes)
        return err_set(err, ERR_CANNOT_FIT,
                       "partition %s is for jobs of at least %u nodes, and its chunks fit on %zu",
                       partition->name, partition->min_nodes, seating.count);
    /* The lowest switch that it gets on an empty site is what it holds out for. */
    choice->highest_level = seating_switch_level(empty->site, &seating);
    return ERR_NONE;
}
