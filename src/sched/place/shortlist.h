/* shortlist.h - among very many nodes, the few islands that are worth a close look. Private to
 * placement. */
#ifndef SCHED_PLACE_SHORTLIST_H
#define SCHED_PLACE_SHORTLIST_H

#include "sched/place/open_nodes.h"
#include "sched/place/pick.h"

/* Whether more than the fabric decides which of the job's nodes go together. */
bool shortlist_has_other_rules(const struct attempt *attempt);

/* The nodes of the plainest grade in the few islands that seem best able to hold the whole job,
 * unfolded. None if no island does, or if the job has other rules about which nodes go together.
 * `storage` needs room for all that are open. */
struct open_nodes shortlist_islands(struct attempt *attempt, const struct goal *goal,
                                    struct open_nodes open, uint32_t *storage);

#endif
