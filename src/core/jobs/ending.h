/* ending.h - how an attempt is to end, judged from what its nodes report. It needs no core.
 *
 * The first node speaks for the job. Another's end counts only if it comes while the job runs.
 */
#ifndef CORE_JOBS_ENDING_H
#define CORE_JOBS_ENDING_H

#include <stdbool.h>

#include "model/agent.pb-c.h"

/* Whether the end of the share at `position` would say something about the job as a whole. */
bool ending_turns_on(const Job *record, uint32_t position);

/* Whether nothing ran on any node, so that the same attempt can be launched again. */
bool ending_left_no_trace(const Job *record, const Ended *ended);

/* Marks the share as ended and sets stopping_as; for the first, also the times and outcome. */
void ending_note(Job *record, const Ended *ended, int64_t now_ms);

JobState ending_of_outcome(const Outcome *outcome);
JobState ending_of_preemption(const Preemption *preemption);

/* The reason that goes with stopping_as. */
Reason ending_reason(const Job *record);

#endif
