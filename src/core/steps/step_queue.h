/* step_queue.h - callers who wait for a step. They are not stored: a caller asks again.
 *
 * They are served in the order that they came, but one that does not fit holds up no other: the
 * steps that are running may be waiting for a later one.
 */
#ifndef CORE_STEPS_STEP_QUEUE_H
#define CORE_STEPS_STEP_QUEUE_H

#include "core/state.h"

struct step_queue *step_queue_new(void);
void step_queue_free(struct core *core);

/* Unless it fails, the reply goes to the sink, now or later. */
MUST_USE enum err_code step_queue_add(struct core *core, peer_id peer, struct job *job,
                                      const Call *call, struct err *err);
void step_queue_remove(struct core *core, peer_id peer);

/* The job's state has changed, or one of its steps has given something back. */
void step_queue_wake(struct core *core, const struct job *job);

/* Serves the callers of one job that was woken. False if there is none. */
bool step_queue_work(struct core *core);

/* Sends a StepGranted, for the driver to sign. */
void step_queue_grant(struct core *core, peer_id peer, struct job *job, const Step *step);

#endif
