/* ties.h - the commands that attend jobs and steps: their news, and what follows if they go away.
 *
 * Every open step, and every interactive job that is not untied, is cancelled once nobody attends
 * it. Ties are not stored: after a load, each command has node_timeout to come back.
 */
#ifndef CORE_STEPS_TIES_H
#define CORE_STEPS_TIES_H

#include "core/state.h"

/* In place of a step's id. */
#define TIE_WHOLE_JOB INT64_C(-1)

enum tie_patience {
    TIE_FIRST_CALL, /* it has just been made */
    TIE_RETURN,     /* its command was cut off */
};

struct ties *ties_new(void);
void ties_free(struct ties *ties);

/* Starts the wait for a command. It does nothing for a job that is tied to none. */
void ties_expect(struct core *core, const struct job *job, int64_t step,
                 enum tie_patience patience);

/* The news goes to the sink, beginning now. */
MUST_USE enum err_code ties_attend(struct core *core, peer_id peer, struct job *job,
                                   const Attend *attend, struct err *err);

/* This changes nothing that is stored: the cancelling is left to ties_work. */
void ties_leave(struct core *core, peer_id peer, bool hung_up);

/* After a change of state. */
void ties_follow_job(struct core *core, struct job *job);
void ties_follow_step(struct core *core, struct job *job, const Step *step);

/* When the next wait runs out; 0 if there is none. */
int64_t ties_next_due_ms(const struct ties *ties);

/* Deals with one wait that has run out. False if none has. */
bool ties_work(struct core *core);

#endif
