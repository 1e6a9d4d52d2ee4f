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

static void count_in(struct island *island, const struct candidate *candidate, int64_t twins)
{
    if (island->grade != candidate->grade)
        *island = (struct island){candidate->grade};
    island->tally = tally_add(island->tally, tally_of(candidate), twins);
    island->largest.tasks = GREATER(island->largest.tasks, candidate->capacity.tasks);
    island->largest.lots = GREATER(island->largest.lots, candidate->capacity.lots);
    island->free_cpus += twins * candidate->free_cpus;
}

/* Gives the plainest grade, or INT_MAX if some candidate is in no island. */
static int survey(struct attempt *attempt, struct open_nodes open, struct island *islands)
{
    int grade = INT_MAX;
    for (size_t i = 0; i < open.count; i++) {
        if (attempt->pool->site->nodes[open.items[i]].grade > grade)
            continue;
        const struct candidate *candidate = candidate_judge(attempt, open.items[i]);
        if (!candidate)
            continue;
        if (candidate->island == SITE_NOT_FOUND)
            return INT_MAX;
        grade = candidate->grade;
        count_in(&islands[candidate->island], candidate, open_nodes_length(open, i));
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

/* False if none might hold the job. Of equals, the first are listed. */
static bool list_best(struct island *islands, size_t count, int grade, const struct goal *goal)
{
    struct island *best[MOST_ISLANDS + 1]; /* in order */
    size_t listed = 0;
    for (struct island *island = islands; island < islands + count; island++) {
        if (island->grade != grade || !size_up(island, goal))
            continue;
        size_t at = listed;
        for (; at > 0 && is_better(island, best[at - 1]); at--)
            best[at] = best[at - 1];
        best[at] = island;
        listed = LESSER(listed + 1, MOST_ISLANDS);
    }
    for (size_t i = 0; i < listed; i++)
        best[i]->is_listed = true;
    return listed > 0;
}

bool shortlist_has_other_rules(const struct attempt *attempt)
{
    const struct demand_way *way = attempt->way;
    return way->contiguous || way->constraint->set_count || way->constraint->quota_count ||
           way->wanted_nodes > way->min_nodes || attempt->demand->required_count;
}

struct open_nodes shortlist_islands(struct attempt *attempt, const struct goal *goal,
                                    struct open_nodes open, uint32_t *storage)
{
    const struct site *site = attempt->pool->site;
    if (!attempt->way->within_fabric || shortlist_has_other_rules(attempt))
        return open_nodes_of(storage, 0);
    AUTO_FREE struct island *islands = xcalloc(site->switch_count, sizeof *islands);
    int grade = survey(attempt, open, islands);
    if (!list_best(islands, site->switch_count, grade, goal))
        return open_nodes_of(storage, 0);
    size_t count = 0;
    for (size_t i = 0; i < open.count; i++) {
        const struct site_node *node = &site->nodes[open.items[i]];
        if (node->grade != grade || node->island == SITE_NOT_FOUND ||
            !islands[node->island].is_listed)
            continue;
        for (uint32_t n = 0; n < open_nodes_length(open, i); n++)
            storage[count++] = open.items[i] + n;
    }
    return open_nodes_of(storage, count);
}
