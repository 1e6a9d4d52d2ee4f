/* share_out.h - sharing a job out among the nodes that were chosen for it. Private to placement. */
#ifndef SCHED_PLACE_SHARE_OUT_H
#define SCHED_PLACE_SHARE_OUT_H

#include "sched/place/candidate.h"
#include "sched/place/place.h"

/* Reorders `chosen`, which must be enough for the job. */
void share_out(const struct attempt *attempt, struct candidate_list chosen,
               struct seating *seating);

#endif
