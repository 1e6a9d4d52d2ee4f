/* islands.h - candidates, sorted into sets, and the fewest switches that hold a job.
 *
 * Private to placement.
 */
#ifndef SCHED_PLACE_ISLANDS_H
#define SCHED_PLACE_ISLANDS_H

#include "sched/place/pick.h"

/* Each keeps the order of the list that they came from. Free them with sets_free. */
struct sets {
    struct candidate_list *items;
    size_t count;
    struct candidate_list storage;
};

/* One for each switch of the level. A node that is on no switch is a set by itself. */
struct sets sets_by_switch(const struct site *site, struct candidate_list from, size_t level);
struct sets sets_by_bitmaps(struct candidate_list from, struct bitmap *const *bitmaps,
                            size_t count);
void sets_free(struct sets *sets);
#define AUTO_SETS __attribute__((cleanup(sets_free)))

/* Both take nodes that are on switches, or a single node. */

/* How many switches of the level the nodes are under. */
size_t islands_count(const struct site *site, struct candidate_list nodes, size_t level);

/* Cuts a list that meets the goal down to as few switches of the level as still do. */
void islands_narrow(const struct site *site, const struct goal *goal, size_t level,
                    struct candidate_list *list);

#endif
