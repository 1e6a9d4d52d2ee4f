/* A node may have the features of several quotas, so filling them is a matching: a node is taken if
 * it can be given a place, by moving those taken before to other quotas if need be. */
#include <string.h>

#include "base/alloc.h"
#include "sched/place/pick.h"

struct filler {
    unsigned able; /* a bit for each quota that it could fill */
    size_t quota;
};

struct matching {
    size_t quota_count;
    int64_t open[CONSTRAINT_MOST_QUOTAS];
    struct filler *fillers;
    size_t count;
};

/* NOLINTNEXTLINE(misc-no-recursion): each level tries a quota that none above it has. */
static bool find_quota(struct matching *matching, struct filler *filler, unsigned *tried)
{
    for (size_t q = 0; q < matching->quota_count; q++) {
        if (!(filler->able & ~*tried & 1U << q))
            continue;
        *tried |= 1U << q;
        bool found = matching->open[q] > 0;
        matching->open[q] -= found;
        for (size_t i = 0; !found && i < matching->count; i++)
            found = matching->fillers[i].quota == q &&
                    find_quota(matching, &matching->fillers[i], tried);
        if (found) {
            filler->quota = q;
            return true;
        }
    }
    return false;
}

static unsigned quotas_of(const struct constraint *constraint, size_t node)
{
    unsigned able = 0;
    for (size_t q = 0; q < constraint->quota_count; q++)
        able |= (unsigned)bitmap_has(constraint->quotas[q].nodes, node) << q;
    return able;
}

static bool fill_quotas(const struct constraint *constraint, struct candidate_list list,
                        size_t *fixed)
{
    AUTO_FREE struct filler *fillers = xcalloc(list.count, sizeof *fillers);
    AUTO_CANDIDATES struct candidate_list rest = candidates_new(list.count);
    struct matching matching = {.quota_count = constraint->quota_count, .fillers = fillers};
    for (size_t q = 0; q < constraint->quota_count; q++)
        matching.open[q] = constraint->quotas[q].count;
    unsigned full = 0; /* quotas in which no room can be made, now or later */
    for (size_t i = 0; i < list.count; i++) {
        const struct candidate *candidate = list.items[i];
        struct filler filler = {quotas_of(constraint, candidate->node)};
        unsigned tried = full;
        bool fills = find_quota(&matching, &filler, &tried);
        if (fills)
            fillers[matching.count++] = filler;
        else
            full = tried;
        if (fills || candidate->required)
            list.items[(*fixed)++] = candidate;
        else
            rest.items[rest.count++] = candidate;
    }
    memcpy(list.items + *fixed, rest.items, rest.count * sizeof(struct candidate *));
    return (int64_t)matching.count == constraint->quota_nodes;
}

bool pick_quotas(const struct constraint *constraint, struct candidate_list list, size_t *fixed)
{
    *fixed = 0;
    if (constraint->quota_count)
        return fill_quotas(constraint, list, fixed);
    while (*fixed < list.count && list.items[*fixed]->required)
        (*fixed)++;
    return true;
}
