/* steering.h - placing guests where owners are least likely to come back. Private to src/sched. */
#ifndef SCHED_CLAIMS_STEERING_H
#define SCHED_CLAIMS_STEERING_H

#include "sched/claims/eviction_risk.h"

/* How much a condo's owners use it. */
struct traffic {
    double started_cpus; /* decayed to at_ms */
    int64_t at_ms;
    int64_t owners_cpus; /* now */
    int64_t guests_cpus;
    struct guest_record record;
};

/* Gives a job that fits on `allowed` in `pool`, as `seating` says, safer nodes if there are any
 * that are as good. */
void steering_improve(struct queue *queue, const struct lane *lane, const struct pool *pool,
                      const struct bitmap *allowed, struct seating *seating);

/* Marks the seats that the job has as a guest, and learns from the others. */
void steering_note_start(struct queue *queue, const struct lane *lane, struct seating *seating);

void steering_note_seat(struct queue *queue, const struct seat *seat, bool holds);

#endif
