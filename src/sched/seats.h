/* seats.h - sharing a job out among the nodes that were chosen for it. Private to placement. */
#ifndef SCHED_SEATS_H
#define SCHED_SEATS_H

#include "sched/candidate.h"
#include "sched/place.h"

/* Reorders `chosen`, which must be enough for the job. */
void seats_fill(const struct attempt *attempt, struct lineup chosen, struct seating *seating);

#endif
