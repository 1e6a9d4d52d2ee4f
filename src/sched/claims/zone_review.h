/* zone_review.h - one judgement of a zone's claims. Private to src/sched. */
#ifndef SCHED_CLAIMS_ZONE_REVIEW_H
#define SCHED_CLAIMS_ZONE_REVIEW_H

#include "sched/claims/zones.h"

/* Works the zone's node claims out afresh, and adds its moves. Unless it is told to `insist`, it
 * evicts nobody for a job that the ordinary pass might yet start on idle nodes. False if it stopped
 * early and got somewhere, so that another is due. */
bool zone_review(struct queue *queue, struct zone *zone, bool insist);

#endif
