#include "core/accounts/fair_tree.h"

#include <math.h>

#include "model/account.h"

/* Within this ratio of one another, rivals count as even, and other things decide the order. */
#define LEEWAY 1.1

struct rival {
    double load; /* usage for each share */
    double share;
    struct branch *branch; /* one of these two */
    struct association *association;
};

/* A branch whose rivals are being gone through. */
struct level {
    struct branch *branch;
    struct standing standing;
    guint next;
    double shares;
    double usage;
    double most_fair_load;
    struct excess excess; /* of the branch, if it is over */
};

/* Whether it is the parent's first. */
static bool enter(const struct core *core, const struct stake *stake, struct rival rival)
{
    double usage = meter_read(&stake->meter, core->now_ms, core->accounting->life_s);
    rival.share = stake->share;
    rival.load = usage < METER_NOISE ? 0 : usage / stake->share;
    if (!stake->parent->rivals)
        stake->parent->rivals = g_array_new(false, false, sizeof rival);
    return g_array_append_val(stake->parent->rivals, rival)->len == 1;
}

static void enter_with_ancestors(const struct core *core, struct association *association)
{
    bool is_first = enter(core, &association->stake, (struct rival){.association = association});
    struct branch *branch = association->stake.parent;
    for (; is_first && branch->stake.parent; branch = branch->stake.parent)
        is_first = enter(core, &branch->stake, (struct rival){.branch = branch});
}

static int compare_loads(const void *a, const void *b)
{
    return COMPARE(((const struct rival *)a)->load, ((const struct rival *)b)->load);
}

static const struct rival *rival_at(const struct branch *branch, guint position)
{
    return &g_array_index(branch->rivals, struct rival, position);
}

/* To be over is to have had more than one's share, and clearly more than some rival has of theirs.
 * The first alone would let no two be even; the second alone would put nearly everyone over. */
static struct level open_level(struct branch *branch, struct standing standing)
{
    struct level level = {branch, standing};
    g_array_sort(branch->rivals, compare_loads);
    for (guint i = 0; i < branch->rivals->len; i++) {
        level.shares += rival_at(branch, i)->share;
        level.usage += rival_at(branch, i)->load * rival_at(branch, i)->share;
    }
    level.most_fair_load = fmax(level.usage / level.shares, rival_at(branch, 0)->load * LEEWAY);
    return level;
}

static struct excess find_excess(const struct level *level, const struct rival *rival)
{
    if (level->standing.over || rival->load <= level->most_fair_load)
        return level->excess;
    return (struct excess){rival->branch ? rival->branch->record->name : NULL,
                           rival->load * rival->share / level->usage, rival->share / level->shares};
}

void fair_tree_rank(struct core *core, struct association *const *associations, size_t count,
                    uint32_t first_rank)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        enter_with_ancestors(core, associations[i]);
    struct level levels[ACCOUNT_MOST_DEPTH + 1];
    size_t depth = 0;
    uint32_t rank = first_rank;
    uint32_t placed = first_rank;
    levels[depth++] = open_level(tree_root(core->accounting->tree), (struct standing){.share = 1});
    while (depth > 0) {
        struct level *level = &levels[depth - 1];
        if (level->next == level->branch->rivals->len) {
            g_array_set_size(level->branch->rivals, 0);
            depth--;
            continue;
        }
        const struct rival *rival = rival_at(level->branch, level->next++);
        if (level->next > 1 && rival->load != rival[-1].load)
            rank = placed;
        struct standing standing = {rank,
                                    level->standing.over + (rival->load > level->most_fair_load),
                                    level->standing.share * rival->share / level->shares};
        if (rival->branch) {
            levels[depth] = open_level(rival->branch, standing);
            levels[depth++].excess = find_excess(level, rival);
        } else {
            rival->association->standing = standing;
            rival->association->excess = find_excess(level, rival);
            placed++;
        }
    }
}
