/* charges.h - seating a lane's head within its counters. Private to src/sched. */
#ifndef SCHED_QUEUE_CHARGES_H
#define SCHED_QUEUE_CHARGES_H

#include "sched/queue/state.h"

bool charge_applies(const struct charge *charge, const struct site_partition *partition);

/* As place(), but only where the job's counters have room, besides what lanes ahead have claimed
 * in this pass. */
bool charges_place(struct queue *queue, const struct lane *lane, const struct pool *pool,
                   const struct bitmap *allowed, struct seating *seating);

/* Whether the counters have room for the least that it could take, in some partition. */
bool charges_might_pass(struct queue *queue, const struct lane *lane);

/* By choice. */
const struct sketch *charges_sketches(struct queue *queue, const struct lane *lane);

/* What stands between a lane and a reservation. */
struct clearance {
    bool possible; /* it could run on the nodes in service */
    size_t choice; /* the first in which no counter stops it, or else the first that is possible */
    struct counter *obstacle; /* NULL if none does */
};

struct clearance charges_clear(struct queue *queue, const struct lane *lane, bool heed_claims);

/* Keeps room in the counters from the lanes behind, for the rest of the pass. */
void charges_claim(struct queue *queue, const struct lane *lane, size_t choice);
void charges_await(const struct queue *queue, struct counter *counter, int64_t cost);

/* Keeps from the rest of the pass what a holding has freed, and some lane ahead may have lacked. */
void charges_withhold(struct queue *queue, const struct holding *holding);

void charges_book(const struct holding *holding, bool holds);

#endif
