#include "sched/place/pick.h"

#include <string.h>

/* Lets go of those after `fixed` that the others can do without. That would crowd a node whose
 * GPUs are being spared, so then they all stay. */
static void drop_needless(const struct goal *goal, struct candidate_list *taken, size_t fixed,
                          struct tally *tally)
{
    if (taken->items[taken->count - 1]->spared)
        return;
    for (size_t i = taken->count; i-- > fixed;) {
        struct tally without = tally_add(*tally, tally_of(taken->items[i]), -1);
        if (!tally_reaches(without, goal->least))
            continue;
        *tally = without;
        const struct candidate *dropped = taken->items[i];
        taken->items[i] = taken->items[--taken->count];
        taken->items[taken->count] = dropped;
    }
}

/* The last node takes only what is left over, so a fuller one may do. */
static void tighten_last(const struct goal *goal, struct candidate_list all, size_t last,
                         struct tally tally)
{
    struct tally others = tally_add(tally, tally_of(all.items[last]), -1);
    for (size_t i = last + 1; i < all.count; i++) {
        const struct candidate *now = all.items[last];
        const struct candidate *other = all.items[i];
        if (other->grade <= now->grade && !other->spared && other->free_gpus <= now->free_gpus &&
            other->free_cpus < now->free_cpus &&
            tally_reaches(tally_add(others, tally_of(other), 1), goal->least))
            all.items[last] = other;
    }
}

/* Cuts the list down to its first `fixed`, and as few of the next as will do. A failure changes
 * nothing. */
static bool take_in_order(const struct goal *goal, struct candidate_list *list, size_t fixed)
{
    struct tally tally = {0};
    size_t count = 0;
    while (count < list->count && tally.nodes < goal->max_nodes &&
           (count < fixed || !tally_reaches(tally, goal->least)))
        tally = tally_add(tally, tally_of(list->items[count++]), 1);
    if (count < fixed || !tally_reaches(tally, goal->least))
        return false;
    struct candidate_list all = *list;
    list->count = count;
    drop_needless(goal, list, fixed, &tally);
    if (list->count > fixed)
        tighten_last(goal, all, list->count - 1, tally);
    return true;
}

/* When the plainest nodes are too small for the number allowed: the largest, or else a mix of those
 * that have the CPUs and those that have the GPUs. */
static bool take_largest(const struct goal *goal, struct candidate_list *list)
{
    size_t fixed = 0;
    candidates_sort_by_merit(*list);
    if (!pick_quotas(goal->constraint, *list, &fixed))
        return false;
    if (take_in_order(goal, list, fixed))
        return true;
    if (!goal->least.tasks || !goal->least.lots || (int64_t)fixed >= goal->max_nodes)
        return false;
    struct tally left = goal->least;
    for (size_t i = 0; i < fixed; i++)
        left = tally_add(left, tally_of(list->items[i]), -1);
    struct candidate_list rest = {list->items + fixed, list->count - fixed};
    return pick_mix(rest, goal->max_nodes - (int64_t)fixed, (struct load){left.tasks, left.lots}) &&
           take_in_order(goal, list, fixed);
}

/* The first run of neighbours that will do, cut short from its start. */
static bool take_run(const struct goal *goal, struct candidate_list *list)
{
    candidates_sort_by_position(*list);
    const struct candidate **items = list->items;
    struct tally run = {0};
    for (size_t end = 0, start = 0; end < list->count; end++) {
        if (end > 0 && items[end]->node != items[end - 1]->node + 1) {
            run = (struct tally){0};
            start = end;
        }
        run = tally_add(run, tally_of(items[end]), 1);
        while (run.nodes > goal->max_nodes ||
               tally_reaches(tally_add(run, tally_of(items[start]), -1), goal->least))
            run = tally_add(run, tally_of(items[start++]), -1);
        if (tally_reaches(run, goal->least)) {
            list->count = (size_t)run.nodes;
            memmove(items, items + start, list->count * sizeof(struct candidate *));
            return true;
        }
    }
    return false;
}

bool pick(const struct goal *goal, struct candidate_list from, struct candidate_list *chosen)
{
    if ((int64_t)from.count < goal->least.nodes)
        return false;
    candidates_assign(chosen, from);
    if (goal->contiguous)
        return take_run(goal, chosen);
    size_t fixed = 0;
    if (!pick_quotas(goal->constraint, *chosen, &fixed))
        return false;
    return take_in_order(goal, chosen, fixed) ||
           ((int64_t)from.count > goal->max_nodes && take_largest(goal, chosen));
}
