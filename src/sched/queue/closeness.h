/* closeness.h - a quick test of whether the islands that a job holds out for could have the CPUs
 * that it needs. Passing proves nothing. Private to src/sched.
 */
#ifndef SCHED_QUEUE_CLOSENESS_H
#define SCHED_QUEUE_CLOSENESS_H

#include "base/macros.h"
#include "sched/demand/need.h"

struct closeness {
    const struct site *site;
    size_t most_islands; /* 0 if it holds out for none, or for too many to be worth the test */
    int64_t *cpus;       /* by switch, and last those of the nodes that have none */
};

size_t closeness_most_islands(const struct demand *demand);

/* With no CPUs as yet. */
struct closeness closeness_new(const struct site *site, const struct demand *demand);
void closeness_free(struct closeness *closeness);
#define AUTO_CLOSENESS __attribute__((cleanup(closeness_free)))

/* `cpus` is negative to take some away. */
static inline void closeness_add(struct closeness *closeness, size_t node, int64_t cpus)
{
    const struct site *site = closeness->site;
    if (closeness->most_islands)
        closeness->cpus[LESSER(site->nodes[node].island, site->switch_count)] += cpus;
}

bool closeness_is_enough(const struct closeness *closeness, const struct mould *mould);

#endif
