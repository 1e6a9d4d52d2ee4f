#include "sched/place/islands.h"

#include "base/alloc.h"

struct branch {
    size_t position; /* of its switch */
    struct tally tally;
    double merit;
};

/* The state of islands_narrow. */
struct narrowing {
    const struct site *site;
    const struct goal *goal;
    size_t level;
    struct candidate_list all;
    bool *taken; /* by switch */
    struct tally tally;
    struct candidate_list kept;
    struct candidate_list trial;
};

struct sets sets_by_switch(const struct site *site, struct candidate_list from, size_t level)
{
    struct sets sets = {xcalloc(site->switch_count + from.count, sizeof *sets.items),
                        site->switch_count, candidates_new(from.count)};
    for (size_t i = 0; i < from.count; i++) {
        size_t at = site_switch_at(site, from.items[i]->island, level);
        if (at == SITE_NOT_FOUND)
            sets.items[sets.count++] = (struct candidate_list){&from.items[i], 1};
        else
            sets.items[at].count++;
    }
    for (size_t at = 0; at < site->switch_count; at++) {
        size_t count = sets.items[at].count;
        sets.items[at] = (struct candidate_list){sets.storage.items + sets.storage.count, 0};
        sets.storage.count += count;
    }
    for (size_t i = 0; i < from.count; i++) {
        size_t at = site_switch_at(site, from.items[i]->island, level);
        if (at != SITE_NOT_FOUND)
            sets.items[at].items[sets.items[at].count++] = from.items[i];
    }
    return sets;
}

struct sets sets_by_bitmaps(struct candidate_list from, struct bitmap *const *bitmaps, size_t count)
{
    struct sets sets = {xcalloc(count, sizeof *sets.items), count,
                        candidates_new(from.count * count)};
    for (size_t s = 0; s < count; s++) {
        struct candidate_list *set = &sets.items[s];
        set->items = sets.storage.items + sets.storage.count;
        for (size_t i = 0; i < from.count; i++)
            if (bitmap_has(bitmaps[s], from.items[i]->node))
                set->items[set->count++] = from.items[i];
        sets.storage.count += set->count;
    }
    return sets;
}

void sets_free(struct sets *sets)
{
    free(sets->items);
    candidates_free(&sets->storage);
}

size_t islands_count(const struct site *site, struct candidate_list nodes, size_t level)
{
    if (nodes.count == 1)
        return 1;
    AUTO_FREE struct bitmap *used = bitmap_new(site->switch_count);
    for (size_t i = 0; i < nodes.count; i++)
        bitmap_set(used, site_switch_at(site, nodes.items[i]->island, level), true);
    return bitmap_count(used);
}

/* The part of the job that it could hold, by whatever it is shortest of. */
static double merit_of(struct tally tally, struct tally least)
{
    double merit = (double)tally.nodes / (double)least.nodes;
    if (least.tasks)
        merit = LESSER(merit, (double)tally.tasks / (double)least.tasks);
    if (least.lots)
        merit = LESSER(merit, (double)tally.lots / (double)least.lots);
    return merit;
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = left;
    const struct branch *b = right;
    if (a->tally.required != b->tally.required)
        return COMPARE(b->tally.required, a->tally.required);
    int by_merit = COMPARE(b->merit, a->merit);
    return by_merit ? by_merit : COMPARE(a->position, b->position);
}

/* Fills one for each switch that has candidates, the best first, and gives their number. */
static size_t rank_branches(const struct narrowing *state, struct branch *branches)
{
    for (size_t i = 0; i < state->all.count; i++) {
        const struct candidate *candidate = state->all.items[i];
        struct branch *branch =
            &branches[site_switch_at(state->site, candidate->island, state->level)];
        branch->tally = tally_add(branch->tally, tally_of(candidate), 1);
    }
    size_t count = 0;
    for (size_t at = 0; at < state->site->switch_count; at++) {
        struct tally tally = branches[at].tally;
        if (tally.nodes)
            branches[count++] = (struct branch){at, tally, merit_of(tally, state->goal->least)};
    }
    qsort(branches, count, sizeof *branches, compare_branches);
    return count;
}

static void set_taken(struct narrowing *state, const struct branch *branch, bool taken)
{
    state->taken[branch->position] = taken;
    state->tally = tally_add(state->tally, branch->tally, taken ? 1 : -1);
}

static void keep_taken(struct narrowing *state)
{
    state->kept.count = 0;
    for (size_t i = 0; i < state->all.count; i++)
        if (state->taken[site_switch_at(state->site, state->all.items[i]->island, state->level)])
            state->kept.items[state->kept.count++] = state->all.items[i];
}

static bool taken_will_do(struct narrowing *state)
{
    if (!tally_reaches(state->tally, state->goal->least))
        return false;
    keep_taken(state);
    return pick(state->goal, state->kept, &state->trial);
}

/* The largest first; then the last gives way to the smallest that will do in its place, and any
 * that turn out needless are let go. */
static void take_fewest(struct narrowing *state, const struct branch *branches, size_t count)
{
    size_t end = 0;
    while (end < count && !taken_will_do(state))
        set_taken(state, &branches[end++], true);
    set_taken(state, &branches[end - 1], false);
    for (size_t other = count - 1;; other--) {
        set_taken(state, &branches[other], true);
        bool is_as_large = !(branches[other].merit < branches[end - 1].merit);
        if (other == end - 1 || (!is_as_large && taken_will_do(state)))
            break;
        set_taken(state, &branches[other], false);
    }
    for (size_t i = end - 1; i-- > 0;) {
        set_taken(state, &branches[i], false);
        if (!taken_will_do(state))
            set_taken(state, &branches[i], true);
    }
}

void islands_narrow(const struct site *site, const struct goal *goal, size_t level,
                    struct candidate_list *list)
{
    if (list->count == 1)
        return;
    AUTO_FREE struct branch *branches = xcalloc(site->switch_count, sizeof *branches);
    AUTO_FREE bool *taken = xcalloc(site->switch_count, sizeof *taken);
    struct narrowing state = {site,
                              goal,
                              level,
                              *list,
                              taken,
                              .kept = candidates_new(list->count),
                              .trial = candidates_new(list->count)};
    take_fewest(&state, branches, rank_branches(&state, branches));
    keep_taken(&state);
    candidates_assign(list, state.kept);
    candidates_free(&state.kept);
    candidates_free(&state.trial);
}
