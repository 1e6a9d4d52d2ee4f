/* shortlist.h - among very many nodes, the few islands that are worth a close look. Private to
 * placement. */
#ifndef SCHED_SHORTLIST_H
#define SCHED_SHORTLIST_H

#include "sched/place/pick.h"

/* The positions of the nodes that are open to an attempt. */
struct open_nodes {
    const uint32_t *items;
    size_t count;
};

/* Whether more than the fabric decides which of the job's nodes go together. */
bool shortlist_has_other_rules(const struct attempt *attempt);

/* Lists the nodes of the plainest grade in the few islands that seem best able to hold the whole
 * job, and gives their number: 0 if no island does, or if the job has other rules about which nodes
 * go together. `nodes` needs room for all that are open. */
size_t shortlist_islands(struct attempt *attempt, const struct goal *goal, struct open_nodes open,
                         uint32_t *nodes);

#endif
