/* packing.h - fitting the copies of a job's chunks on some nodes, with no thought of switches.
 *
 * That is bin packing. The first try takes the nodes that suit the site best, and never turns back.
 * If it fails, a search tries every way that is not a mirror image of another, up to a budget.
 * If that runs out, a last try spreads each part thinly.
 * Private to placement.
 */
#ifndef SCHED_PLACE_PACKING_H
#define SCHED_PLACE_PACKING_H

#include "sched/place/candidate.h"
#include "sched/place/compound.h"

enum {
    SEARCH_BUDGET = 500000
};

struct packing_task {
    const struct demand *demand; /* of copies */
    const struct demand_choice *choice;
    const struct pool *pool;
    bool prefers;   /* each part keeps to its preference, if it has one */
    int64_t budget; /* of nodes that the search may yet look at; below 1 if it gave up */
};

/* How many copies of the part the node would take, if it had no other part of the job. */
int64_t packing_capacity(const struct packing_task *task, size_t part, size_t node);

/* Whether they all fit on the nodes; if so, and `seating` is not NULL, where. */
bool packing_fit(struct packing_task *task, struct candidate_list nodes, struct seating *seating);

#endif
