/* staging.h - copying a job's files in before it starts, and out after its script has ended.
 *
 * Each copy is an errand, which no listing shows. Until the first has succeeded the job is PENDING,
 * and out of the queue. During the second it is COMPLETING, and holds nothing.
 */
#ifndef CORE_STORAGE_STAGING_H
#define CORE_STORAGE_STAGING_H

#include "core/state.h"
#include "model/filesystem.h"

/* For a waiting job. */
bool staging_is_awaited(const Job *record);

/* For review(), once a job has its reason. Gives when to look again, or 0. */
int64_t staging_review(struct core *core, struct job *job);

void staging_send_errand(struct core *core, struct job *job, Errand__Kind kind,
                         filesystem_set needs, size_t node);
void staging_errand_ended(struct core *core, const Job *errand);

/* For an unindexed job whose last attempt is over, as `state`. True if it has files to copy out,
 * and must be COMPLETING until it has. */
bool staging_begin_out(struct job *job, JobState state);

/* For a job that is staging out, and is cancelled. */
void staging_call_off(struct core *core, struct job *job);

/* Stops a stage-in that nothing waits for now that the job has ended. */
void staging_job_ended(struct core *core, struct job *job);

/* For an unindexed job that is to run again. What was staged in stays, unless it runs `afresh`. */
void staging_reset(struct job *job, bool afresh);

/* Whether the files of an ended job are kept for another try. */
bool staging_keeps_data(const struct core *core, const Job *record);

/* For such a job. */
void staging_retry(struct core *core, struct job *job);

#endif
