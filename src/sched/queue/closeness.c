#include "sched/queue/closeness.h"

#include "base/alloc.h"

enum {
    MOST_ISLANDS_TESTED = 64
};

size_t closeness_most_islands(const struct demand *demand)
{
    size_t most = 0;
    for (size_t c = 0; demand->relaxed && demand->kind == DEMAND_PLAIN && c < demand->choice_count;
         c++)
        for (size_t w = 0; w < demand->choices[c].way_count; w++)
            most = GREATER(most, demand->choices[c].ways[w].most_islands);
    return most <= MOST_ISLANDS_TESTED ? most : 0;
}

struct closeness closeness_new(const struct site *site, const struct demand *demand)
{
    size_t most = closeness_most_islands(demand);
    return (struct closeness){site, most,
                              most ? xcalloc(site->switch_count + 1, sizeof(int64_t)) : NULL};
}

void closeness_free(struct closeness *closeness)
{
    free(closeness->cpus);
}

bool closeness_is_enough(const struct closeness *closeness, const struct mould *mould)
{
    size_t most = closeness->most_islands;
    int64_t largest[MOST_ISLANDS_TESTED] = {0}; /* the least first */
    int64_t lacking = most ? mould->least.of[MEASURE_CPUS] : 0;
    for (size_t i = 0; lacking > 0 && i <= closeness->site->switch_count; i++) {
        int64_t cpus = closeness->cpus[i];
        if (cpus <= largest[0])
            continue;
        lacking -= cpus - largest[0];
        size_t at = 0;
        for (; at + 1 < most && largest[at + 1] < cpus; at++)
            largest[at] = largest[at + 1];
        largest[at] = cpus;
    }
    return lacking <= 0;
}
