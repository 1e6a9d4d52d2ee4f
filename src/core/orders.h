/* orders.h - the messages that go to agents.
 *
 * Those about a job are dropped if its node has no agent; the agent's next Hello makes up for it.
 */
#ifndef CORE_ORDERS_H
#define CORE_ORDERS_H

#include "core/state.h"

void orders_launch(struct core *core, struct job *job);

/* The state that the job should be in. */
void orders_send(struct core *core, const struct job *job);

/* A signal cannot be made up for later, so this fails if there is no agent. */
MUST_USE enum err_code orders_signal(struct core *core, const struct job *job, uint32_t signal,
                                     SignalTarget target, struct err *err);

/* For an attempt that no job answers to any more. */
void orders_disown(struct core *core, peer_id agent, AttemptId *id);
void orders_forget(struct core *core, peer_id agent, AttemptId *id);

#endif
