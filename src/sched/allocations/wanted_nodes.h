/* wanted_nodes.h - which nodes the waiting jobs would use, if they could have some that are not
 * there.
 */
#ifndef SCHED_ALLOCATIONS_WANTED_NODES_H
#define SCHED_ALLOCATIONS_WANTED_NODES_H

#include "sched/queue/queue.h"

/* Seats the waiting jobs in order, as far as they fit together: on the usable nodes and those that
 * are `coming`, and only failing that on `vacant` ones too. Jobs that a limit or a licence holds
 * back are left out. Gives the nodes that were used, which the caller frees. Its work is bounded:
 * past some thousands of jobs it takes all that is there or coming to be wanted. */
struct bitmap *wanted_nodes_find(struct queue *queue, const struct bitmap *coming,
                                 const struct bitmap *vacant);

#endif
