/* orders.h - the messages that go to agents.
 *
 * Those about a job go to each of its shares that has not ended. One is dropped if the node has no
 * agent; the agent's next Hello makes up for it.
 */
#ifndef CORE_NODES_ORDERS_H
#define CORE_NODES_ORDERS_H

#include "core/state.h"

AttemptId orders_attempt_id(const struct job *job, uint32_t position);

/* The agent that answers for a share; 0 if there is none, or the share has ended. */
peer_id orders_agent_at(const struct core *core, const struct job *job, uint32_t position);

/* `nodes` are those that the agent stands for. */
void orders_welcome(struct core *core, peer_id agent, const struct bitmap *nodes);

void orders_answer_heartbeat(struct core *core, peer_id agent);
void orders_examine(struct core *core, peer_id agent, Examine *order);
void orders_dismiss(struct core *core, peer_id agent);
void orders_power(struct core *core, peer_id agent, PowerOrder *order);

void orders_launch(struct core *core, struct job *job, uint32_t position);

/* The state that the job should be in: on all its nodes, or on one. */
void orders_send(struct core *core, const struct job *job);
void orders_send_to(struct core *core, const struct job *job, uint32_t position);

struct step_lists {
    uint32_t *open;
    size_t open_count;
    uint32_t *closing;
    size_t closing_count;
};

/* orders_send_to, with some of the steps there. */
void orders_send_steps(struct core *core, const struct job *job, uint32_t position,
                       struct step_lists steps);

/* For the script's error file. It fails if the agent is missing. */
MUST_USE enum err_code orders_note(struct core *core, const struct job *job, char *note,
                                   struct err *err);

/* A signal cannot be made up for later, so this fails, sending none, if an agent is missing.
 * `step` is NULL but for ONE_STEP. */
MUST_USE enum err_code orders_signal(struct core *core, const struct job *job, uint32_t signal,
                                     SignalTarget target, const Step *step, struct err *err);

/* For an attempt that no job answers to any more. */
void orders_disown(struct core *core, peer_id agent, AttemptId *id);
void orders_forget(struct core *core, peer_id agent, AttemptId *id);

#endif
