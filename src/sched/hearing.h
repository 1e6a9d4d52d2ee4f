/* hearing.h - one judgement of an estate's claims. Private to src/sched. */
#ifndef SCHED_HEARING_H
#define SCHED_HEARING_H

#include "sched/estates.h"

/* Works the estate's liens out afresh, and adds its moves. Unless it is told to `insist`, it evicts
 * nobody for a job that the ordinary pass might yet start on idle nodes. False if it stopped
 * early and got somewhere, so that another is due. */
bool hearing_hold(struct queue *queue, struct estate *estate, bool insist);

#endif
