#include "sched/place/shortlist.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "sched/queue/work.h"

enum {
    MOST_ISLANDS = 4
};

/* Of its candidates of one grade. */
struct island {
    int grade;
    struct tally tally;
    struct load largest;
    int64_t free_cpus;
    int64_t fewest_nodes; /* that the job could take there */
    bool is_listed;
};

static void count_in(struct island *island, const struct candidate *candidate)
{
    if (island->grade != candidate->grade)
        *island = (struct island){candidate->grade};
    island->tally = tally_add(island->tally, tally_of(candidate), 1);
    island->largest.tasks = GREATER(island->largest.tasks, candidate->capacity.tasks);
    island->largest.lots = GREATER(island->largest.lots, candidate->capacity.lots);
    island->free_cpus += candidate->free_cpus;
}

/* Gives the plainest grade, or INT_MAX if some candidate is in no island. */
static int survey(struct attempt *attempt, struct open_nodes open, struct island *islands)
{
    int grade = INT_MAX;
    for (size_t i = 0; i < open.count; i++) {
        const struct candidate *candidate = candidate_judge(attempt, open.items[i]);
        if (!candidate || candidate->grade > grade)
            continue;
        if (candidate->island == SITE_NOT_FOUND)
            return INT_MAX;
        grade = candidate->grade;
        count_in(&islands[candidate->island], candidate);
    }
    pool_note_work(attempt->pool, open.count * WORK_TO_JUDGE_NODE);
    return grade;
}

static int64_t nodes_for(int64_t total, int64_t each)
{
    return total ? (total + each - 1) / each : 0;
}

/* Whether it might hold the job. */
static bool size_up(struct island *island, const struct goal *goal)
{
    if (!tally_reaches(island->tally, goal->least))
        return false;
    island->fewest_nodes = GREATER(nodes_for(goal->least.tasks, island->largest.tasks),
                                   nodes_for(goal->least.lots, island->largest.lots));
    island->fewest_nodes = GREATER(island->fewest_nodes, goal->least.nodes);
    return island->fewest_nodes <= goal->max_nodes;
}

static bool is_better(const struct island *a, const struct island *b)
{
    return a->fewest_nodes != b->fewest_nodes ? a->fewest_nodes < b->fewest_nodes
                                              : a->free_cpus < b->free_cpus;
}

/* False if there was none. */
static bool list_next_best(struct island *islands, size_t count, int grade, const struct goal *goal)
{
    struct island *best = NULL;
    for (struct island *island = islands; island < islands + count; island++)
        if (island->grade == grade && !island->is_listed && size_up(island, goal) &&
            (!best || is_better(island, best)))
            best = island;
    if (best)
        best->is_listed = true;
    return best != NULL;
}

bool shortlist_has_other_rules(const struct attempt *attempt)
{
    const struct demand_way *way = attempt->way;
    return way->contiguous || way->constraint->set_count || way->constraint->quota_count ||
           way->wanted_nodes > way->min_nodes || attempt->demand->required_count;
}

size_t shortlist_islands(struct attempt *attempt, const struct goal *goal, struct open_nodes open,
                         uint32_t *nodes)
{
    const struct site *site = attempt->pool->site;
    if (!attempt->way->within_fabric || shortlist_has_other_rules(attempt))
        return 0;
    AUTO_FREE struct island *islands = xcalloc(site->switch_count, sizeof *islands);
    int grade = survey(attempt, open, islands);
    size_t listed = 0;
    while (listed < MOST_ISLANDS && list_next_best(islands, site->switch_count, grade, goal))
        listed++;
    size_t count = 0;
    for (size_t i = 0; listed > 0 && i < open.count; i++) {
        const struct site_node *node = &site->nodes[open.items[i]];
        if (node->grade == grade && node->island != SITE_NOT_FOUND &&
            islands[node->island].is_listed)
            nodes[count++] = open.items[i];
    }
    return count;
}
