/* Jobs in parallel environments: which environment, and how many slots. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/chunks.h"
#include "model/wire.h"
#include "sched/demand/hosts.h"
#include "sched/place/compound.h"

/* The positions of those of a site that declares none. */
enum {
    IMPLIED_SMP,
    IMPLIED_MPI,
};

static int64_t step_of(const struct site_environment *environment)
{
    return GREATER(environment->slots_per_node, 1);
}

static bool has_any_word(const char *name, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(name, *words))
            return true;
    return false;
}

/* Scripts come with the names of the sites that they were written for. A name that tells nothing
 * keeps to one node if it can, since threads cannot use a second. */
static size_t imply(const struct demand *demand, const struct site *site)
{
    static const char *const for_ranks[] = {"mpi", "orte", "dist", "fill", NULL};
    static const char *const for_threads[] = {"smp", "omp",    "openmp", "thread", "share",
                                              "shm", "serial", "local",  NULL};
    const char *name = demand->parallel->environment;
    if (has_any_word(name, for_ranks))
        return IMPLIED_MPI;
    if (has_any_word(name, for_threads))
        return IMPLIED_SMP;
    for (size_t n = 0; n < site->node_count; n++)
        if (site->nodes[n].cpus >= demand->tasks * demand->cpus_per_task)
            return IMPLIED_SMP;
    return IMPLIED_MPI;
}

static enum err_code refuse_name(const struct site *site, const char *name, struct err *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < site->environment_count; i++)
        spelling_offer(&spelling, site->environments[i].name);
    return err_set(err, ERR_CANNOT_FIT, "%s '%.100s'; %s '%s'",
                   name_is_pattern(name) ? "no parallel environment matches"
                                         : "there is no parallel environment",
                   name, site->environment_count > 1 ? "the nearest name is" : "the only one is",
                   spelling.nearest);
}

/* The part is the job with the least of its slots. */
static enum err_code add_part(struct demand *demand, const struct pool *empty,
                              const Resources *resources,
                              const struct site_environment *environment, struct err *err)
{
    int64_t slots = parallel_least_slots(demand->parallel, step_of(environment));
    if (!slots)
        return err_set(err, ERR_CANNOT_FIT,
                       "its slots must be a multiple of the %u that go on each node",
                       environment->slots_per_node);
    Chunk chunk = resources_chunk(resources, 0);
    if (environment->rule == ALLOCATION_RULE__ONE_NODE) {
        chunk.min_nodes = chunk.max_nodes = 1;
    } else if (environment->rule == ALLOCATION_RULE__FIXED_PER_NODE) {
        chunk.min_nodes = chunk.max_nodes = (uint32_t)(slots / step_of(environment));
        chunk.tasks_per_node = environment->slots_per_node;
        chunk.tasks = 0;
    }
    Resources plain = *resources;
    plain.chunks = &(Chunk *){&chunk};
    plain.parallel = NULL;
    plain.spread = environment->rule == ALLOCATION_RULE__ROUND_ROBIN;
    struct demand *made = NULL;
    TRY(demand_new(empty, &plain, demand->time_limit_s, environment->nodes, &made, err));
    demand->parts[demand->part_count++] = (struct demand_part){made, 1, .environment = environment};
    return ERR_NONE;
}

static void bound_by_parts(struct demand *demand)
{
    bool one_node = true;
    int64_t least = LIMIT_COUNT;
    for (size_t i = 0; i < demand->part_count; i++) {
        one_node &= demand->parts[i].environment->rule == ALLOCATION_RULE__ONE_NODE;
        least = LESSER(least, demand->parts[i].demand->min_nodes);
    }
    demand->wanted_tasks = parallel_most_slots(demand->parallel, 1, LIMIT_COUNT);
    demand->min_nodes = demand->wanted_nodes = least;
    demand->max_nodes = one_node ? 1 : demand->wanted_tasks;
}

/* If no environment will do, the refusal is that of the largest. */
enum err_code slots_read(struct demand *demand, const struct pool *empty,
                         const Resources *resources, UNUSED const struct bitmap *allowed,
                         struct err *err)
{
    const struct site *site = empty->site;
    const char *name = resources->parallel->environment;
    demand->parallel = wire_clone(resources->parallel);
    demand->parts = xcalloc(site->environment_count, sizeof *demand->parts);
    size_t implied = site->environments_implied ? imply(demand, site) : SITE_NOT_FOUND;
    size_t largest = 0;
    for (size_t i = 0; i < site->environment_count; i++) {
        const struct site_environment *environment = &site->environments[i];
        if (site->environments_implied ? i != implied : fnmatch(name, environment->name, 0) != 0)
            continue;
        struct err refusal;
        if (add_part(demand, empty, resources, environment, &refusal) &&
            bitmap_count(environment->nodes) > largest) {
            largest = bitmap_count(environment->nodes);
            *err = refusal;
            err_prefix(err, "in the parallel environment %.100s",
                       site->environments_implied ? name : environment->name);
        }
    }
    if (demand->part_count == 0)
        return largest ? err->code : refuse_name(site, name, err);
    bound_by_parts(demand);
    return ERR_NONE;
}

enum err_code slots_fill_choice(const struct demand *demand, UNUSED const struct pool *empty,
                                UNUSED const struct bitmap *allowed, struct demand_choice *choice,
                                struct err *err)
{
    for (size_t i = 0; i < demand->part_count; i++) {
        const struct demand_choice *own =
            compound_choice_in(demand->parts[i].demand, choice->partition);
        if (own)
            bitmap_add(choice->nodes, own->nodes);
    }
    if (bitmap_is_empty(choice->nodes))
        return err_set(err, ERR_CANNOT_FIT, "its parallel environment has no room in partition %s",
                       choice->partition->name);
    return ERR_NONE;
}

/* One environment, in one partition. */
struct bid {
    const struct demand *whole;
    const struct demand_part *part;
    const struct demand_choice *choice;
    const struct pool *pool;
    const struct bitmap *allowed;
    int64_t slots;
    int64_t free_slots;
};

/* It holds out for islands only with the least of its slots, for which they were counted. */
static struct demand scale(const struct bid *bid, int64_t slots)
{
    const struct site_environment *environment = bid->part->environment;
    struct demand scaled = *bid->part->demand;
    if (!bid->whole->relaxed ||
        slots > parallel_least_slots(bid->whole->parallel, step_of(environment)))
        scaled.relaxed = NULL;
    scaled.fills_nodes = environment->rule == ALLOCATION_RULE__FILL_UP;
    if (environment->rule == ALLOCATION_RULE__FIXED_PER_NODE) {
        scaled.min_nodes = scaled.wanted_nodes = scaled.max_nodes = slots / step_of(environment);
    } else {
        scaled.tasks = slots;
        scaled.max_nodes = environment->rule == ALLOCATION_RULE__ONE_NODE ? 1 : slots;
    }
    scaled.max_nodes = LESSER(scaled.max_nodes, bid->whole->max_nodes);
    if (bid->choice->partition->max_nodes)
        scaled.max_nodes = LESSER(scaled.max_nodes, bid->choice->partition->max_nodes);
    if (environment->rule == ALLOCATION_RULE__ROUND_ROBIN)
        scaled.wanted_nodes = scaled.max_nodes;
    return scaled;
}

static bool place_slots(const struct bid *bid, int64_t slots, struct seating *seating)
{
    struct demand scaled = scale(bid, slots);
    struct demand_choice choice = *bid->choice;
    for (struct demand_way *way = choice.ways; way < choice.ways + choice.way_count; way++) {
        way->min_nodes = GREATER(way->min_nodes, scaled.min_nodes);
        way->wanted_nodes = scaled.wanted_nodes;
        way->max_nodes = scaled.max_nodes;
    }
    return place_in_partition(&scaled, &choice, bid->pool, bid->allowed, seating);
}

static int64_t count_free_slots(const struct bid *bid)
{
    struct demand unbounded = *bid->part->demand;
    unbounded.tasks = unbounded.tasks ? LIMIT_COUNT : 0;
    int64_t count = 0;
    BITMAP_FOR_EACH (node, bid->choice->nodes)
        if (bitmap_has(bid->allowed, node))
            count += place_capacity(&unbounded, bid->choice->partition, bid->pool, node);
    return count;
}

/* The demand's count of each licence is for its least slots. */
static int64_t licensed_slots(const struct demand *demand, const struct pool *pool)
{
    int64_t slots = demand->wanted_tasks;
    for (size_t i = 0; i < demand->licence_count; i++) {
        const struct demand_licence *licence = &demand->licences[i];
        int64_t spare = GREATER(pool->licences[licence->position] - licence->count, 0);
        if (licence->for_each_task)
            slots = LESSER(slots, demand->tasks + spare / licence->for_each_task);
    }
    return slots;
}

/* The least are known to fit. Whatever fits, fewer do. */
static void raise_bid(struct bid *bid, int64_t bound)
{
    int64_t step = step_of(bid->part->environment);
    bid->free_slots = count_free_slots(bid);
    int64_t low = bid->slots / step;
    int64_t high = LESSER(bound, bid->free_slots) / step;
    for (int64_t tried = high; low < high; tried = (low + high + 1) / 2) {
        if (place_slots(bid, tried * step, NULL))
            low = tried;
        else
            high = tried - 1;
    }
    bid->slots = parallel_most_slots(bid->whole->parallel, step, low * step);
}

bool slots_place(const struct demand *demand, const struct demand_choice *choice,
                 const struct pool *pool, const struct bitmap *allowed, struct seating *seating)
{
    int64_t bound = licensed_slots(demand, pool);
    struct bid best = {0};
    for (const struct demand_part *part = demand->parts; part < demand->parts + demand->part_count;
         part++) {
        struct bid bid = {
            demand, part,    compound_choice_in(part->demand, choice->partition),
            pool,   allowed, parallel_least_slots(demand->parallel, step_of(part->environment))};
        if (!bid.choice || bid.slots > bound || !place_slots(&bid, bid.slots, NULL))
            continue;
        if (!seating)
            return true;
        if (demand->part_count > 1 || bound > bid.slots)
            raise_bid(&bid, bound);
        if (bid.slots > best.slots || (bid.slots == best.slots && bid.free_slots > best.free_slots))
            best = bid;
    }
    if (!best.part || !place_slots(&best, best.slots, seating))
        return false;
    seating->environment = best.part->environment;
    return true;
}
