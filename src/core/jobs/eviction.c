#include "core/jobs/eviction.h"

#include <signal.h>

#include "core/jobs/ending.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/nodes/orders.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/preemption.h"
#include "model/wire.h"

void eviction_put_behind(Job *record)
{
    Preemption *preemption = g_steal_pointer(&record->preemption);
    if (!preemption || !preemption->carried_out) {
        free(preemption);
        return;
    }
    free(record->last_preemption);
    record->last_preemption = preemption;
    record->preemptions++;
}

/* A job that said nothing about being requeued takes the terms of the nodes that it borrows. */
static bool may_be_requeued(const struct job *job)
{
    const JobRequest *request = job->record.request;
    return lifecycle_may_run_again(job) ||
           (request->requeue_if_preempted && !request->interactive &&
            job->record.attempt < LIMIT_RESTARTS);
}

static PreemptMode mode_for(const struct job *job, const struct move *move)
{
    if (move->pauses)
        return PREEMPT_MODE__PREEMPT_SUSPEND;
    return move->rule->mode != PREEMPT_MODE__PREEMPT_CANCEL && may_be_requeued(job)
               ? PREEMPT_MODE__PREEMPT_REQUEUE
               : PREEMPT_MODE__PREEMPT_CANCEL;
}

/* A job that is only to be suspended must not be sent what would end it. */
static void choose_signal(const struct job *job, const struct move *move, Preemption *preemption)
{
    AUTO_ARENA struct arena arena = {0};
    const WarningSignal *own = job_batch(job, &arena)->warning;
    preemption->signal = move->rule->signal;
    if (move->pauses)
        return;
    preemption->is_own_signal = own && own->signal;
    if (preemption->is_own_signal)
        preemption->signal = own->signal;
    else if (!preemption->signal)
        preemption->signal = SIGTERM;
}

static void note(struct core *core, struct job *job, const struct move *move,
                 const struct job *claimant)
{
    Job *record = &job->record;
    Preemption preemption = PREEMPTION__INIT;
    preemption.for_job = job_serial(claimant);
    preemption.for_user = claimant->record.owner->user_name;
    if (move->condo)
        preemption.condo = (char *)move->condo->name;
    else
        preemption.qos = (char *)claimant->entry.terms->qos;
    preemption.mode = mode_for(job, move);
    preemption.instead_of_suspending =
        move->rule->mode == PREEMPT_MODE__PREEMPT_SUSPEND && !move->pauses;
    preemption.notice_ms = core->now_ms;
    preemption.due_ms = GREATER(move->due_ms, core->now_ms);
    preemption.carried_out = move->kind == MOVE_OUST;
    if (move->kind == MOVE_WARN) {
        choose_signal(job, move, &preemption);
    } else if (record->preemption && !record->preemption->carried_out) {
        preemption.notice_ms = record->preemption->notice_ms;
        preemption.signal = record->preemption->signal;
        preemption.is_own_signal = record->preemption->is_own_signal;
    }
    job_unindex(core, job);
    eviction_put_behind(record);
    record->preemption = wire_clone(&preemption);
    job_index(core, job);

    AUTO_BUF struct buf cause = {0};
    preemption_add_cause(&cause, &preemption);
    core_log(core, LOG_LEVEL_INFO, record->id, "%s (%s): %s",
             preemption.carried_out ? "preempted" : "warned of preemption",
             preempt_mode_name(preemption.mode), cause.data);
}

/* It was going anyway, and only loses the time that it had to tidy up in. */
static void hurry(struct core *core, struct job *job)
{
    job_unindex(core, job);
    job->is_hurried = true;
    job_index_as_stored(core, job);
    if (job->record.state == JOB_STATE__COMPLETING)
        orders_send(core, job);
    else
        lifecycle_stop(core, job, JOB_STATE__TIMEOUT);
}

static void reprieve(struct core *core, struct job *job)
{
    job_unindex(core, job);
    eviction_put_behind(&job->record);
    job_index(core, job);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "is not preempted after all");
}

void eviction_make_move(struct core *core, const struct move *move, const struct job *claimant)
{
    struct job *job = job_find(core, move->holding->id);
    if (move->kind == MOVE_REPRIEVE) {
        reprieve(core, job);
        return;
    }
    if (move->runs_out || job->record.state == JOB_STATE__COMPLETING) {
        hurry(core, job);
        return;
    }
    note(core, job, move, claimant);
    if (move->kind == MOVE_WARN) {
        orders_send(core, job);
    } else if (move->pauses) {
        lifecycle_suspend(core, job);
        lifecycle_set_resuming(core, job);
    } else {
        lifecycle_stop(core, job, ending_of_preemption(job->record.preemption));
    }
}

struct tenure eviction_tenure(const struct core *core, struct job *job)
{
    const Job *record = &job->record;
    const Preemption *preemption = record->preemption;
    struct tenure tenure = {record->start_ms, record->start_ms + record->suspended_for_ms,
                            record->suspend_ms, .runs_once = !may_be_requeued(job)};
    if (record->state == JOB_STATE__RUNNING)
        tenure.limit_ms = job_expected_end_ms(record, core->now_ms);
    bool is_warned = preemption && !preemption->carried_out;
    if (record->state == JOB_STATE__COMPLETING) {
        if (!job->run->stopping_ms)
            job->run->stopping_ms = is_warned ? preemption->notice_ms : core->now_ms;
        tenure.notice =
            job->is_hurried || preemption_loses_work(preemption) ? NOTICE_OUSTED : NOTICE_STOPPING;
        tenure.due_ms = job->run->stopping_ms;
    } else if (is_warned) {
        tenure.notice = preemption_is_impending(preemption) ? NOTICE_TO_LEAVE : NOTICE_TO_PAUSE;
        tenure.due_ms = preemption->due_ms;
    }
    return tenure;
}

bool eviction_conclude(struct job *job)
{
    Job *record = &job->record;
    Preemption *preemption = record->preemption;
    if (!preemption)
        return false;
    JobState state = record->stopping_as;
    bool was_ousted = preemption->mode != PREEMPT_MODE__PREEMPT_SUSPEND &&
                      (state == JOB_STATE__REQUEUED || state == JOB_STATE__PREEMPTED);
    if (!was_ousted) {
        preemption->carried_out &= preemption->mode == PREEMPT_MODE__PREEMPT_SUSPEND;
        eviction_put_behind(record);
        return false;
    }
    preemption->carried_out = true;
    preemption->lost_ms = job_run_ms(record, record->end_ms);
    AUTO_BUF struct buf cause = {0};
    preemption_add_cause(&cause, preemption);
    job_explain(job, cause.data);
    return true;
}
