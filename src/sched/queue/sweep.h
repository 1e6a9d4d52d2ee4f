/* sweep.h - the walk forward in time that finds one reservation. Private to src/sched. */
#ifndef SCHED_QUEUE_SWEEP_H
#define SCHED_QUEUE_SWEEP_H

#include "sched/queue/state.h"

/* Works out the one at that position, which must not delay those before it. */
void sweep_for_reservation(struct queue *queue, size_t position);

#endif
