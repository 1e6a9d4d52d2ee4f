#include "sched/demand/choices.h"

#include <glib.h>
#include <inttypes.h>
#include <limits.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "model/job.h"
#include "sched/demand/constraint.h"
#include "sched/demand/misfit.h"
#include "sched/place/candidate.h"
#include "sched/place/compound.h"
#include "sched/place/place.h"

/* A job, and one of its partitions. */
struct inquiry {
    const struct demand *demand;
    const Resources *resources;
    const struct pool *empty;
    const struct bitmap *allowed;
    const struct site_partition *partition;
};

static enum err_code check_time(int64_t limit_s, const struct site_partition *partition,
                                struct err *err)
{
    bool too_long = time_rank(limit_s) > time_rank(partition->max_time_s);
    if (!too_long && time_rank(limit_s) >= partition->min_time_s)
        return ERR_NONE;
    AUTO_BUF struct buf asked = {0};
    AUTO_BUF struct buf bound = {0};
    if (limit_s == TIME_UNLIMITED)
        buf_add_text(&asked, "unlimited time");
    else
        duration_format_full(&asked, limit_s);
    duration_format_full(&bound, too_long ? partition->max_time_s : partition->min_time_s);
    return err_set(err, ERR_TIME_LIMIT, "it asks for %s, and partition %s %s %s", asked.data,
                   partition->name, too_long ? "allows at most" : "is for jobs of at least",
                   bound.data);
}

static enum err_code settle_width(const struct inquiry *inquiry, struct demand_way *way,
                                  struct err *err)
{
    const struct demand *demand = inquiry->demand;
    const struct site_partition *partition = inquiry->partition;
    int64_t counted = way->constraint->quota_nodes;
    if (counted > demand->max_nodes)
        return err_set(err, ERR_CANNOT_FIT,
                       "its constraint counts %" PRId64 " nodes, and it can use at most %" PRId64,
                       counted, demand->max_nodes);
    if (counted && way->contiguous)
        return err_set(err, ERR_UNSUPPORTED,
                       "contiguous nodes cannot be asked for together with counts of features");
    int64_t least = GREATER(demand->min_nodes, counted);
    int64_t most = demand->tasks || demand->gpus.lots ? demand->max_nodes
                                                      : GREATER(demand->wanted_nodes, least);
    if (partition->max_nodes && least > partition->max_nodes)
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs %" PRId64 " nodes, and partition %s allows a job at most %u",
                       least, partition->name, partition->max_nodes);
    if (most < partition->min_nodes)
        return err_set(err, ERR_CANNOT_FIT,
                       "partition %s is for jobs of at least %u nodes, and it can use %" PRId64,
                       partition->name, partition->min_nodes, most);
    way->min_nodes = GREATER(least, partition->min_nodes);
    way->max_nodes = partition->max_nodes ? LESSER(most, partition->max_nodes) : most;
    way->wanted_nodes = LESSER(GREATER(demand->wanted_nodes, way->min_nodes), way->max_nodes);
    return ERR_NONE;
}

/* Whether it asks for all the node's CPUs or memory, even with its tasks spread as thin as may be.
 */
static bool takes_whole(const struct inquiry *inquiry, const struct demand_way *way,
                        const struct site_node *node)
{
    const struct demand *demand = inquiry->demand;
    if (demand->exclusive || inquiry->partition->whole_nodes ||
        demand->memory_basis == MEMORY_BASIS__WHOLE_NODE)
        return true;
    struct load thinnest = {demand->tasks / way->max_nodes, demand->gpus.lots / way->max_nodes};
    int64_t cpus = load_cpus(demand, load_complete(demand, thinnest));
    return cpus * (demand->whole_cores ? node->threads_per_core : 1) >= node->cpus;
}

/* Gives how many would do, but that they take only whole-node jobs. */
static size_t find_nodes(const struct inquiry *inquiry, const struct bitmap *nodes,
                         struct demand_way *way)
{
    const struct demand *demand = inquiry->demand;
    struct attempt attempt = {demand, inquiry->partition, way, inquiry->empty};
    const struct site *site = inquiry->empty->site;
    AUTO_FREE struct bitmap *wanted = bitmap_copy(nodes);
    if ((int64_t)demand->required_count >= way->max_nodes)
        bitmap_keep(wanted, demand->required);
    AUTO_FREE struct bitmap *barred = bitmap_new(site->node_count);
    FOR_EACH_UNLIKE_NODE (position, site, wanted) {
        const struct site_node *node = &site->nodes[position];
        if (!candidate_judge(&attempt, position))
            continue;
        bool is_barred = node->whole_node_jobs_only && !takes_whole(inquiry, way, node);
        bitmap_add_between(is_barred ? barred : way->nodes, wanted, position, node->alike_until);
        if (!is_barred)
            way->lowest_grade = LESSER(way->lowest_grade, node->grade);
    }
    return bitmap_count(barred);
}

static bool fits(const struct inquiry *inquiry, const struct demand_way *way,
                 const struct bitmap *allowed, struct seating *seating)
{
    return place_by_way(inquiry->demand, inquiry->partition, way, inquiry->empty, allowed, seating);
}

static enum err_code explain(const struct inquiry *inquiry, const struct demand_way *way,
                             struct bitmap *nodes, size_t barred, struct err *err)
{
    static const struct constraint none = {0};
    const struct demand *demand = inquiry->demand;
    const struct site_partition *partition = inquiry->partition;
    struct demand_way loose = {&none, nodes, way->min_nodes, way->min_nodes, demand->max_nodes};
    if (!fits(inquiry, &loose, nodes, NULL)) {
        struct demand widened = *demand;
        widened.min_nodes = way->min_nodes;
        return misfit_explain(&widened, partition, inquiry->empty, nodes, err);
    }
    loose.max_nodes = way->max_nodes;
    if (!fits(inquiry, &loose, nodes, NULL))
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs more nodes than the %u that partition %s allows a job",
                       partition->max_nodes, partition->name);
    if (!fits(inquiry, &loose, way->nodes, NULL))
        return err_set(err, ERR_CANNOT_FIT,
                       "of the %zu nodes in partition %s that could hold a part of it, %zu take "
                       "only jobs that ask for whole nodes, as --exclusive does",
                       barred + bitmap_count(way->nodes), partition->name, barred);
    return misfit_explain_way(demand, partition, way, inquiry->empty, err);
}

/* Eases what the way holds out for, so that it allows the seating. */
static void allow_seating(const struct site *site, const struct seating *seating,
                          struct demand_way *way)
{
    if (seating->count == 1)
        return;
    AUTO_FREE struct bitmap *islands = bitmap_new(site->switch_count);
    for (size_t i = 0; i < seating->count; i++)
        bitmap_set(islands, site->nodes[seating->seats[i].node].island, true);
    size_t level = seating_switch_level(site, seating);
    way->highest_level = GREATER(way->highest_level, level);
    way->most_islands = GREATER(way->most_islands, bitmap_count(islands));
}

/* What it would get of an empty site, at either end of its range, is what it holds out for. */
static void find_best_case(const struct inquiry *inquiry, struct seating *seating,
                           struct demand_way *way)
{
    const struct site *site = inquiry->empty->site;
    way->off_gpu_nodes = seating->count > 1;
    for (size_t i = 0; i < seating->count; i++)
        if (site->nodes[seating->seats[i].node].grade >= SITE_GPU_GRADE)
            way->off_gpu_nodes = false;
    allow_seating(site, seating, way);
    struct demand_way narrowest = *way;
    narrowest.wanted_nodes = way->min_nodes;
    if (way->wanted_nodes > way->min_nodes && fits(inquiry, &narrowest, way->nodes, seating))
        allow_seating(site, seating, way);
    if (inquiry->resources->most_islands) {
        way->most_islands = GREATER(way->most_islands, inquiry->resources->most_islands);
        way->highest_level = way->most_islands > 1 ? site->top_switch_level : 0;
        way->off_gpu_nodes = false;
    }
}

static enum err_code add_way(const struct inquiry *inquiry, const struct constraint *constraint,
                             struct demand_choice *choice, struct err *err)
{
    const struct site *site = inquiry->empty->site;
    struct demand_way way = {
        .constraint = constraint,
        .lowest_grade = INT_MAX,
        .within_fabric = site->switch_count > 0,
        .contiguous = inquiry->resources->contiguous,
    };
    TRY(settle_width(inquiry, &way, err));
    AUTO_FREE struct bitmap *nodes = bitmap_copy(inquiry->partition->nodes);
    bitmap_keep(nodes, inquiry->allowed);
    if (constraint->nodes)
        bitmap_keep(nodes, constraint->nodes);
    way.nodes = bitmap_new(site->node_count);
    size_t barred = find_nodes(inquiry, nodes, &way);
    AUTO_SEATING struct seating seating = {0};
    bool may_hold_out = site->top_switch_level > 0 && way.max_nodes > 1;
    if (!fits(inquiry, &way, nodes, may_hold_out ? &seating : NULL)) {
        enum err_code code = explain(inquiry, &way, nodes, barred, err);
        free(way.nodes);
        return code;
    }
    way.most_islands = 1;
    if (may_hold_out)
        find_best_case(inquiry, &seating, &way);
    bitmap_add(choice->nodes, way.nodes);
    choice->ways[choice->way_count++] = way;
    return ERR_NONE;
}

/* A preference that could never be met is passed over; the constraint must be able to be. */
static enum err_code add_ways(const struct inquiry *inquiry, struct demand_choice *choice,
                              struct err *err)
{
    const struct demand *demand = inquiry->demand;
    if (demand->preference && add_way(inquiry, demand->preference, choice, err) == ERR_UNSUPPORTED)
        return err->code;
    return add_way(inquiry, demand->constraint, choice, err);
}

static enum err_code add_choice(struct demand *demand, const struct inquiry *inquiry,
                                struct err *err)
{
    TRY(check_time(demand->time_limit_s, inquiry->partition, err));
    struct demand_choice choice = {inquiry->partition,
                                   bitmap_new(inquiry->empty->site->node_count)};
    if (demand->kind == DEMAND_PLAIN
            ? add_ways(inquiry, &choice, err)
            : compound_fill_choice(demand, inquiry->empty, inquiry->allowed, &choice, err)) {
        choice_free(&choice);
        return err->code;
    }
    bitmap_add(demand->reach, choice.nodes);
    size_t at = demand->choice_count++;
    for (; at > 0 && demand->choices[at - 1].partition->priority < choice.partition->priority; at--)
        demand->choices[at] = demand->choices[at - 1];
    demand->choices[at] = choice;
    return ERR_NONE;
}

/* A partition that takes the job's time came nearer than any that does not. */
static int64_t miss_of(int64_t limit_s, const struct site_partition *partition)
{
    return GREATER(GREATER(time_rank(limit_s) - time_rank(partition->max_time_s), 0),
                   partition->min_time_s - time_rank(limit_s));
}

bool choices_suit_time(const struct site *site, const Resources *resources, int64_t time_limit_s)
{
    for (size_t i = 0; i < resources->n_partitions; i++) {
        size_t position = site_find_partition(site, resources->partitions[i]);
        if (position == SITE_NOT_FOUND || miss_of(time_limit_s, &site->partitions[position]) > 0)
            return false;
    }
    return true;
}

/* NULL if the site has no condos. */
static struct bitmap *own_nodes(const struct site *site, const Resources *resources)
{
    struct bitmap *nodes = site->condo_count ? bitmap_new(site->node_count) : NULL;
    for (size_t i = 0; nodes && i < resources->n_own_condos; i++) {
        const struct site_condo *condo = site_find_condo(site, resources->own_condos[i]);
        if (condo)
            bitmap_add(nodes, condo->nodes);
    }
    return nodes;
}

/* Only a guest partition reaches the nodes of other people's condos. */
static enum err_code add_open_choice(struct demand *demand, struct inquiry inquiry,
                                     const struct bitmap *own, struct err *err)
{
    const struct site *site = inquiry.empty->site;
    const struct site_partition *partition = inquiry.partition;
    if (!own || partition->is_guest)
        return add_choice(demand, &inquiry, err);
    AUTO_FREE struct bitmap *closed = bitmap_copy(site->condo_nodes);
    bitmap_remove(closed, own);
    bitmap_keep(closed, partition->nodes);
    AUTO_FREE struct bitmap *allowed = bitmap_copy(inquiry.allowed);
    bitmap_remove(allowed, closed);
    inquiry.allowed = allowed;
    if (!add_choice(demand, &inquiry, err))
        return ERR_NONE;
    if (bitmap_is_empty(closed) || err->code == ERR_TIME_LIMIT)
        return err->code;
    struct err cause = *err;
    return err_set(err, cause.code,
                   "%.600s; partition %s has %zu node%s in condos such as %s, which others reach "
                   "only through a guest partition",
                   cause.message, partition->name, bitmap_count(closed),
                   bitmap_count(closed) == 1 ? "" : "s",
                   site->nodes[bitmap_next(closed, 0)].condo->name);
}

enum err_code choices_find(struct demand *demand, const struct pool *empty,
                           const Resources *resources, const struct bitmap *allowed,
                           struct err *err)
{
    struct inquiry inquiry = {demand, resources, empty, allowed};
    AUTO_FREE struct bitmap *own = own_nodes(empty->site, resources);
    struct err nearest;
    int64_t least_miss = -1;
    demand->choices = xcalloc(resources->n_partitions, sizeof *demand->choices);
    for (size_t i = 0; i < resources->n_partitions; i++) {
        TRY(demand_find_partition(empty->site, resources->partitions[i], &inquiry.partition, err));
        int64_t miss = miss_of(demand->time_limit_s, inquiry.partition);
        if (add_open_choice(demand, inquiry, own, err) && (least_miss < 0 || miss < least_miss)) {
            nearest = *err;
            least_miss = miss;
        }
    }
    if (own && bitmap_overlaps(own, demand->reach)) {
        bitmap_keep(own, demand->reach);
        demand->home = g_steal_pointer(&own);
    }
    if (demand->choice_count > 0 || least_miss < 0)
        return ERR_NONE;
    *err = nearest;
    return err->code;
}

void choice_free(struct demand_choice *choice)
{
    for (size_t i = 0; i < choice->way_count; i++)
        free(choice->ways[i].nodes);
    free(choice->nodes);
}
