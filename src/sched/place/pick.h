/* pick.h - choosing a job's nodes from among candidates, with no thought of switches.
 *
 * Private to placement.
 */
#ifndef SCHED_PLACE_PICK_H
#define SCHED_PLACE_PICK_H

#include "sched/demand/constraint.h"
#include "sched/place/candidate.h"

/* What some candidates come to. */
struct tally {
    int64_t nodes;
    int64_t tasks;
    int64_t lots;
    int64_t required;
};

struct goal {
    struct tally least;
    int64_t max_nodes;
    const struct constraint *constraint; /* for its quotas */
    bool contiguous;
};

/* `times` is -1 to take away. */
static inline struct tally tally_add(struct tally tally, struct tally other, int64_t times)
{
    return (struct tally){tally.nodes + times * other.nodes, tally.tasks + times * other.tasks,
                          tally.lots + times * other.lots, tally.required + times * other.required};
}

static inline struct tally tally_of(const struct candidate *candidate)
{
    return (struct tally){1, candidate->capacity.tasks, candidate->capacity.lots,
                          candidate->required};
}

static inline bool tally_reaches(struct tally tally, struct tally least)
{
    return tally.nodes >= least.nodes && tally.tasks >= least.tasks && tally.lots >= least.lots &&
           tally.required >= least.required;
}

/* Whether some of `from` meet the goal. `chosen` needs room for all of them; it is given those to
 * take, in no order, or is spoilt. */
bool pick(const struct goal *goal, struct candidate_list from, struct candidate_list *chosen);

/* The parts of pick that have files of their own. Each rearranges the list. */

/* Puts first the required nodes and those that fill the quotas, as early in the list as can be,
 * and gives their number. The rest keep their order. False if a quota cannot be filled. */
bool pick_quotas(const struct constraint *constraint, struct candidate_list list, size_t *fixed);

/* Puts first `slots` of the list, which is in order of merit and longer than that, that have both
 * the tasks and the lots; false if none do, or if there are too many to try. */
bool pick_mix(struct candidate_list list, int64_t slots, struct load need);

#endif
