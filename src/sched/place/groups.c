#include "sched/place/groups.h"

#include "base/alloc.h"
#include "sched/place/islands.h"

typedef void solve_fn(struct search *search, struct candidate_list set, size_t level);

static bool is_over(const struct search *search)
{
    return search->any && search->best.count;
}

static bool is_better(const struct score *a, const struct score *b)
{
    for (size_t level = SITE_MOST_SWITCH_LEVELS; level-- > 0;)
        if (a->spans[level] != b->spans[level])
            return a->spans[level] < b->spans[level];
    if (a->grade != b->grade)
        return a->grade < b->grade;
    return a->nodes != b->nodes ? a->nodes < b->nodes : a->free_cpus < b->free_cpus;
}

/* Of the trial, which came from `set`, all of which is under one switch of `level`. */
static struct score score_trial(const struct search *search, struct candidate_list set,
                                size_t level)
{
    struct score score = {.nodes = search->trial.count};
    for (size_t at = 0; at < SITE_MOST_SWITCH_LEVELS; at++)
        score.spans[at] = at < level ? islands_count(search->site, search->trial, at) : 1;
    for (size_t i = 0; i < search->trial.count; i++)
        score.grade = GREATER(score.grade, search->trial.items[i]->grade);
    for (size_t i = 0; i < set.count; i++)
        score.free_cpus += set.items[i]->free_cpus;
    return score;
}

/* Says whether the trial is allowed, and keeps it if it is the best yet. */
static bool offer(struct search *search, struct candidate_list set, size_t level)
{
    struct score score = score_trial(search, set, level);
    if (search->holds_out && score.spans[0] > search->way->most_islands)
        return false;
    if (search->best.count == 0 || is_better(&score, &search->score)) {
        candidates_assign(&search->best, search->trial);
        search->score = score;
    }
    return true;
}

/* Narrows a set that fits to the fewest switches of each level below `from_level`. */
static bool offer_narrowed(struct search *search, struct candidate_list set, size_t level,
                           size_t from_level)
{
    AUTO_CANDIDATES struct candidate_list narrowed = candidates_new(set.count);
    candidates_assign(&narrowed, set);
    while (from_level-- > 0)
        islands_narrow(search->site, &search->goal, from_level, &narrowed);
    return pick(&search->goal, narrowed, &search->trial) && offer(search, narrowed, level);
}

static void solve_under_switch(struct search *search, struct candidate_list set, size_t level)
{
    if (!pick(&search->goal, set, &search->trial))
        return;
    if ((level == 0 || search->any) && offer(search, set, level))
        return;
    /* The fewest islands of all may not be under the fewest switches of the levels between. */
    if (!offer_narrowed(search, set, level, level) && level > 1)
        offer_narrowed(search, set, level, 1);
}

static void solve_one_of(struct search *search, const struct sets *sets, solve_fn *solve,
                         size_t level)
{
    for (size_t i = 0; i < sets->count && !is_over(search); i++)
        if ((int64_t)sets->items[i].count >= search->goal.least.nodes)
            solve(search, sets->items[i], level);
}

/* Under the lowest switch that will do. */
static void solve_in_tree(struct search *search, struct candidate_list from, UNUSED size_t unused)
{
    if (!search->way->within_fabric) {
        solve_under_switch(search, from, 0);
        return;
    }
    size_t top = search->holds_out ? search->way->highest_level : search->site->top_switch_level;
    for (size_t level = search->any && !search->holds_out ? top : 0; level <= top; level++) {
        AUTO_SETS struct sets sets = sets_by_switch(search->site, from, level);
        solve_one_of(search, &sets, solve_under_switch, level);
        if (search->best.count && search->score.spans[level] == 1)
            return;
    }
}

bool groups_search(struct search *search, struct candidate_list from)
{
    const struct constraint *constraint = search->goal.constraint;
    if (constraint->set_count) {
        AUTO_SETS struct sets sets = sets_by_bitmaps(from, constraint->sets, constraint->set_count);
        solve_one_of(search, &sets, solve_in_tree, 0);
    } else {
        solve_in_tree(search, from, 0);
    }
    return search->best.count > 0;
}
