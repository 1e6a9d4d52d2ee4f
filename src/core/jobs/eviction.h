/* eviction.h - carrying out the scheduler's moves against a job, and what its record then says.
 *
 * All that a preemption needs is in the victim's record, so it goes on after a restart. The claim
 * itself is not stored: the scheduler finds it again, and prefers those already told to go.
 */
#ifndef CORE_JOBS_EVICTION_H
#define CORE_JOBS_EVICTION_H

#include "core/state.h"
#include "sched/claims/claims.h"

/* For any move but a start. `claimant` is NULL with a reprieve. */
void eviction_make_move(struct core *core, const struct move *move, const struct job *claimant);

/* What the scheduler is to know of an active job. */
struct tenure eviction_tenure(const struct core *core, struct job *job);

/* The rest are for an unindexed job. */

/* Makes the attempt's preemption, if it has one, a thing of the past. */
void eviction_put_behind(Job *record);

/* Once the attempt is over and `stopping_as` is final. True if it ended by being preempted. */
bool eviction_conclude(struct job *job);

#endif
