/* steps.h - the steps that are open, from their start to the last of their nodes' reports.
 *
 *     RUNNING -> COMPLETING, once it is told to close -> final, when it leaves memory
 *
 * A step's share of a node is given back when the node reports the step's end, or the job's.
 */
#ifndef CORE_STEPS_STEPS_H
#define CORE_STEPS_STEPS_H

#include "core/state.h"
#include "sched/steps/allotment.h"

struct step {
    Step *record; /* a clone, but for its outcome and explanation, which are the two below */
    Outcome outcome;
    char *explanation;
    size_t open_shares;
    GList changed_link; /* its data is NULL unless the store is behind */
};

/* A job has one only while it has open steps. */
struct open_steps {
    GTree *by_id;
    struct allotment *taken;
    size_t closing;
};

struct step *step_find(const struct job *job, uint32_t id);

/* The same, with ERR_NO_SUCH_JOB or ERR_JOB_ENDED if it is not open. */
MUST_USE enum err_code step_look_up(const struct job *job, uint32_t id, struct step **step,
                                    struct err *err);

/* The open step with the lowest id from `id` on, or NULL. */
struct step *step_next(const struct job *job, uint32_t id);

/* Adds a copy of a record that was laid out for the running job. */
void step_start(struct core *core, struct job *job, const Step *record);

/* Both tell its nodes to close it, if that is not done. `canceller` and `status` may be NULL. */
void step_cancel(struct core *core, struct job *job, struct step *step, const Owner *canceller,
                 const char *why);
void step_finish(struct core *core, struct job *job, struct step *step, const Outcome *status);

/* A report that is repeated, or is of no open step, changes nothing. */
void steps_reported(struct core *core, struct job *job, uint32_t position, const StepEnded *ended);

/* Before the job's own share is ended: no step has that node any more. */
void steps_node_ended(struct core *core, struct job *job, const Ended *ended);

/* Clears what the record says of an earlier attempt's steps. */
void steps_begin_attempt(Job *record);

/* After each change of the job's state. */
void steps_follow_job(struct core *core, struct job *job);

/* Tells a node that may have missed orders, or lost reports, which steps are open there. */
void steps_remind(struct core *core, const struct job *job, uint32_t position);

/* Writes to the changes those that the store is behind on. */
void steps_store(struct core *core);

/* Removes them from memory, and leaves the store alone. */
void steps_drop(struct core *core, struct job *job);

#endif
