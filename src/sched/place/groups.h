/* groups.h - "all nodes from one of these sets", which serves the alternatives of a constraint and
 * the switches of each level alike. Private to placement.
 */
#ifndef SCHED_PLACE_GROUPS_H
#define SCHED_PLACE_GROUPS_H

#include "sched/place/pick.h"

/* How good a choice of nodes is. Less is better, in the order of the fields. */
struct score {
    size_t spans[SITE_MOST_SWITCH_LEVELS]; /* switches used, by level; the highest counts first */
    int grade;
    size_t nodes;
    int64_t free_cpus; /* of the set that they came from */
};

struct search {
    const struct site *site;
    const struct demand_way *way;
    struct goal goal;
    bool holds_out;
    bool any; /* the first choice that is allowed will do */

    /* Both lists are the caller's, with room for all candidates. */
    struct candidate_list best; /* empty until one is found */
    struct score score;
    struct candidate_list trial;
};

/* Looks among `from` for a choice better than the best so far. Says whether there is now a best. */
bool groups_search(struct search *search, struct candidate_list from);

#endif
