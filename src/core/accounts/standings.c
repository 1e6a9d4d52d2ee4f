#include "core/accounts/standings.h"

#include <math.h>

#include "core/accounts/fair_tree.h"
#include "model/account.h"

/* Below any priority of a QOS. */
#define OPPORTUNISTIC_TIER (-ACCOUNT_MOST_PRIORITY - 1)

/* Standings stand until all usage has grown by this part, or for this long, if the same claimants
 * are waiting. */
#define MOST_DRIFT 0.001
#define MOST_STANDING_S 60

/* In a large queue they stand for this long in any case, since each round of them moves many lanes.
 */
#define LEAST_STANDING_MS 5000

static bool standings_stand(const struct core *core, struct claimant *const *claimants,
                            size_t count)
{
    const struct tree *tree = core->accounting->tree;
    const struct meter *all = &tree_root(tree)->stake.meter;
    double passed_s = (double)(core->now_ms - tree->ranked_ms) / 1000;
    if (!tree->ranked_count || passed_s < 0 || (passed_s > 0 && count != tree->ranked_count) ||
        passed_s > MOST_STANDING_S ||
        fmax(all->rate, tree->ranked_rate) * passed_s > all->usage * MOST_DRIFT)
        return false;
    for (size_t i = 0; i < count; i++)
        if (((const struct association *)claimants[i]->owner)->ranked_in != tree->round)
            return false;
    return true;
}

/* Those who have come since the last round get their tier, and keep the place that they had. */
static void admit_newcomers(struct core *core, struct claimant *const *claimants, size_t count)
{
    const struct tree *tree = core->accounting->tree;
    for (size_t i = 0; i < count; i++) {
        struct association *association = claimants[i]->owner;
        if (association->ranked_in == tree->round)
            continue;
        bool is_opportunistic = association_is_opportunistic(tree, association, core->now_ms);
        association->standing.tier = is_opportunistic ? OPPORTUNISTIC_TIER : 0;
        queue_set_standing(core->queue, claimants[i], association->standing);
    }
}

void standings_refresh(struct core *core)
{
    struct tree *tree = accounting_tree(core);
    size_t count = 0;
    struct claimant *const *claimants = queue_contenders(core->queue, &count);
    if (count == 0 || standings_stand(core, claimants, count))
        return;
    if (queue_is_large(core->queue) && tree->ranked_count &&
        (uint64_t)(core->now_ms - tree->ranked_ms) < LEAST_STANDING_MS) {
        admit_newcomers(core, claimants, count);
        return;
    }
    tree->round++;
    tree->ranked_ms = core->now_ms;
    tree->ranked_count = count;
    tree->ranked_rate = tree_root(tree)->stake.meter.rate;

    /* Those who get only what is left are no rivals to those who have an allocation. */
    AUTO_FREE struct association **all = xcalloc(count, sizeof(struct association *));
    size_t allocated = 0;
    size_t last = count;
    for (size_t i = 0; i < count; i++) {
        struct association *association = claimants[i]->owner;
        all[association_is_opportunistic(tree, association, core->now_ms) ? --last : allocated++] =
            association;
    }
    fair_tree_rank(core, all, allocated, 0);
    fair_tree_rank(core, all + allocated, count - allocated, (uint32_t)allocated);
    for (size_t i = 0; i < count; i++) {
        all[i]->ranked_in = tree->round;
        all[i]->standing.tier = i < allocated ? 0 : OPPORTUNISTIC_TIER;
        queue_set_standing(core->queue, &all[i]->claimant, all[i]->standing);
    }
}
