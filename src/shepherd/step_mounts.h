/* step_mounts.h - showing a running job entries of the host's /tmp and /dev/shm that a step names.
 *
 * For a step's leader, as root. The job's own /tmp is its owner's by now, so everything is done by
 * descriptor, and no link is followed.
 */
#ifndef SHEPHERD_STEP_MOUNTS_H
#define SHEPHERD_STEP_MOUNTS_H

#include "base/err.h"
#include "model/agent.pb-c.h"

/* Starts in the host's mounts, and may end in either. */
MUST_USE enum err_code step_mounts_add(const Job *job, const StepRequest *step, int job_mounts,
                                       struct err *err);

#endif
