/* lifecycle.h - every change of a job's state, and what its nodes are told about it.
 *
 *     PENDING -> RUNNING <-> SUSPENDED -> COMPLETING -> final, or PENDING as a new attempt
 *
 * An active job gives up its share of a node only when that node says that its processes there are
 * gone, or is lost. The first share to end stops the others, and the last ends the attempt.
 */
#ifndef CORE_JOBS_LIFECYCLE_H
#define CORE_JOBS_LIFECYCLE_H

#include "core/state.h"

/* For messages. */
const char *lifecycle_state_name(JobState state);

/* For a waiting record with one task at most. */
void lifecycle_start(struct core *core, struct job *job, const struct seating *seating);

/* For a waiting job. */
void lifecycle_end(struct core *core, struct job *job, JobState state, Reason reason);

/* For an active job: tells it to stop, to end as CANCELLED, REQUEUED or NODE_FAIL. */
void lifecycle_stop(struct core *core, struct job *job, JobState as);

/* For an active interactive job that is given back: stops it, to end as COMPLETED or FAILED by the
 * status and signal of `outcome`, which may be NULL. A job that is stopping is left as it is. */
void lifecycle_finish(struct core *core, struct job *job, const Outcome *outcome);

/* For an unindexed job with no processes. The first makes it final, and the second COMPLETING. */
void lifecycle_close(struct core *core, struct job *job, JobState state, Reason reason);
void lifecycle_reopen(struct core *core, struct job *job);

/* For an ended job. */
void lifecycle_run_again(struct core *core, struct job *job);
bool lifecycle_may_run_again(const struct job *job);

void lifecycle_suspend(struct core *core, struct job *job);
void lifecycle_set_resuming(struct core *core, struct job *job);
void lifecycle_resume(struct core *core, struct job *job);

/* For an active job whose share at ended->id->position has not ended. */
void lifecycle_share_ended(struct core *core, struct job *job, const Ended *ended);

/* The same where no report will come; `cause` is NEVER_STARTED or LOST. */
void lifecycle_give_up(struct core *core, struct job *job, uint32_t position, EndCause cause,
                       const char *why);

Placement *lifecycle_placement(const struct core *core, const struct seating *seating,
                               struct arena *arena);

#endif
