#include "core/jobs/ending.h"

#include <stdlib.h>

#include "base/macros.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/preemption.h"
#include "model/wire.h"

bool ending_turns_on(const Job *record, uint32_t position)
{
    return record->state != JOB_STATE__COMPLETING || job_has_script_at(record, position);
}

static bool script_never_started(const Job *record, const Ended *ended)
{
    return ended->cause == END_CAUSE__NEVER_STARTED &&
           job_has_script_at(record, ended->id->position);
}

bool ending_left_no_trace(const Job *record, const Ended *ended)
{
    return script_never_started(record, ended) && record->placement->n_shares == 1 &&
           !*ended->node_fault && record->stopping_as != JOB_STATE__CANCELLED;
}

JobState ending_of_outcome(const Outcome *outcome)
{
    if (outcome->out_of_memory)
        return JOB_STATE__OUT_OF_MEMORY;
    return outcome->signal || outcome->exit_status ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

JobState ending_of_preemption(const Preemption *preemption)
{
    return preemption->mode == PREEMPT_MODE__PREEMPT_REQUEUE ? JOB_STATE__REQUEUED
                                                             : JOB_STATE__PREEMPTED;
}

/* Only the script's node can vouch for it. */
static bool never_heard_warning(const Job *record, const Ended *ended)
{
    return ended->unwarned && record->placement->n_shares == 1;
}

/* It got to its end before the order to stop reached it, and no warning had either. */
static bool outran_preemption(const Job *record, const Ended *ended)
{
    const Preemption *preemption = record->preemption;
    return preemption_loses_work(preemption) && record->placement->n_shares == 1 &&
           record->stopping_as == ending_of_preemption(preemption) &&
           (ended->cause == END_CAUSE__TIMED_OUT ||
            (ended->cause == END_CAUSE__EXITED &&
             (!preemption->signal || never_heard_warning(record, ended))));
}

static JobState judge(const Job *record, const Ended *ended)
{
    /* An acknowledged cancel or requeue holds, even if the script got to its end first. */
    JobState decided = outran_preemption(record, ended) ? JOB_STATE__PENDING : record->stopping_as;
    if (decided == JOB_STATE__CANCELLED || decided == JOB_STATE__REQUEUED ||
        decided == JOB_STATE__PREEMPTED)
        return decided;
    /* Nothing tells a script that has saved its work for later from one that has finished it. */
    if (decided == JOB_STATE__PENDING && ended->cause == END_CAUSE__EXITED &&
        preemption_is_impending(record->preemption) && !never_heard_warning(record, ended))
        return ending_of_preemption(record->preemption);
    if (script_never_started(record, ended) && record->attempt < LIMIT_RESTARTS)
        return JOB_STATE__REQUEUED;

    /* A script's status means nothing once another of its nodes has gone from under it. */
    bool has_script = job_has_script_at(record, ended->id->position);
    if (decided != JOB_STATE__PENDING && (!has_script || record->placement->n_shares > 1))
        return decided;
    if (ended->cause == END_CAUSE__TIMED_OUT)
        return JOB_STATE__TIMEOUT;
    if (has_script && ended->cause == END_CAUSE__UNLAUNCHABLE)
        return JOB_STATE__FAILED;
    if (has_script && ended->cause == END_CAUSE__EXITED && ended->outcome)
        return ending_of_outcome(ended->outcome);
    return JOB_STATE__NODE_FAIL;
}

/* The status that an interactive job was given back with stands. */
static void take_outcome(Job *record, const Outcome *measured)
{
    Outcome outcome = *measured;
    if (record->outcome) {
        outcome.exit_status = record->outcome->exit_status;
        outcome.signal = record->outcome->signal;
    }
    free(record->outcome);
    record->outcome = wire_clone(&outcome);
}

void ending_note(Job *record, const Ended *ended, int64_t now_ms)
{
    record->stopping_as = judge(record, ended);
    record->placement->shares[ended->id->position]->ended = true;
    if (ended->id->position > 0)
        return;
    if (ended->start_ms)
        record->start_ms = ended->start_ms;
    record->end_ms = GREATER(ended->end_ms ? ended->end_ms : now_ms, record->start_ms);
    if (ended->outcome)
        take_outcome(record, ended->outcome);
}

Reason ending_reason(const Job *record)
{
    switch (record->stopping_as) {
    case JOB_STATE__TIMEOUT:
        return REASON__TIME_LIMIT;
    case JOB_STATE__NODE_FAIL:
        return REASON__NODE_LOST;
    case JOB_STATE__OUT_OF_MEMORY:
        return REASON__MEMORY_LIMIT;
    case JOB_STATE__FAILED:
        if (!record->outcome)
            return REASON__LAUNCH_FAILED;
        return record->outcome->signal ? REASON__KILLED_BY_SIGNAL : REASON__NONZERO_EXIT;
    default:
        return REASON__NO_REASON;
    }
}
