#include "core/jobs/lifecycle.h"

#include "core/accounts/condos.h"
#include "core/accounts/usage.h"
#include "core/jobs/crontabs.h"
#include "core/jobs/ending.h"
#include "core/jobs/eviction.h"
#include "core/jobs/holdings.h"
#include "core/jobs/jobs.h"
#include "core/jobs/mail.h"
#include "core/jobs/parts.h"
#include "core/jobs/review.h"
#include "core/jobs/watch.h"
#include "core/nodes/orders.h"
#include "core/steps/steps.h"
#include "core/storage/scheduled_runs.h"
#include "core/storage/staging.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/preemption.h"
#include "model/series.h"
#include "model/staging.h"
#include "model/wire.h"

/* After a node could not even begin a job, so that a full spool is not tried in a tight loop. */
enum {
    RELAUNCH_PAUSE_MS = 1000
};

const char *lifecycle_state_name(JobState state)
{
    return protobuf_c_enum_descriptor_get_value(&job_state__descriptor, state)->name;
}

/* Ends a change that began with job_unindex. */
static void enter(struct core *core, struct job *job, JobState state)
{
    bool was_waiting = job->record.state == JOB_STATE__PENDING;
    job->record.state = state;
    job_index(core, job);
    steps_follow_job(core, job);
    if (!job->member) {
        watches_announce(core->watches, job->record.id, 0, NULL, false);
        return;
    }
    const struct array *array = job->member->array;
    watches_announce(core->watches, job->record.id, array->id, &job->member->tasks,
                     array->unfinished == 0 || (was_waiting && array->unstarted == 0));
}

Placement *lifecycle_placement(const struct core *core, const struct seating *seating,
                               struct arena *arena)
{
    Placement *placement = wire_new(arena, &placement__descriptor);
    placement->partition = (char *)seating->partition->name;
    for (size_t i = 0; i < seating->count; i++) {
        const struct seat *seat = &seating->seats[i];
        Share *share = wire_new(arena, &share__descriptor);
        share->node = (char *)core->site->nodes[seat->node].name;
        if (core->site->nodes[seat->node].condo)
            share->condo = (char *)core->site->nodes[seat->node].condo->name;
        share->as_guest = seat->as_guest;
        share->tasks = (uint32_t)seat->tasks;
        share->cpus = (uint32_t)seat->amount.cpus;
        share->memory_mib = (uint64_t)seat->amount.memory_mib;
        share->tmp_mib = (uint64_t)seat->amount.tmp_mib;
        gpu_set_list(seat->amount.gpus, arena, &share->gpus, &share->n_gpus);
        for (size_t g = 0; g < share->n_gpus; g++)
            ARENA_PUSH(arena, share->gpu_types, share->n_gpu_types,
                       core->site->nodes[seat->node].hardware->gpus[share->gpus[g]]->type);
        ARENA_PUSH(arena, placement->shares, placement->n_shares, share);
    }
    parts_record(seating, arena, placement);
    return placement;
}

void lifecycle_start(struct core *core, struct job *job, const struct seating *seating)
{
    AUTO_ARENA struct arena arena = {0};
    job_unindex(core, job);
    JobRequest request = *job->record.request;
    if (request.deadline_ms && request.time_limit_s == TIME_UNLIMITED) {
        request.time_limit_s = GREATER((request.deadline_ms - core->now_ms) / 1000, 1);
        job_set_request(core, job, &request);
    }
    Placement *placement = lifecycle_placement(core, seating, &arena);
    parts_complete(job->record.request->resources, placement);
    condos_note_home(core, &job->record, placement);
    job->record.placement = wire_clone(placement);
    job->run = xcalloc(1, sizeof *job->run);
    job->record.billing = usage_billing(core, &job->record);
    job->record.start_ms = core->now_ms;
    core->statistics.started++;
    job->record.reason = REASON__NO_REASON;
    job_explain(job, "");
    enter(core, job, JOB_STATE__RUNNING);
    for (uint32_t position = 0; position < seating->count; position++) {
        core->nodes[seating->seats[position].node].was_used = true;
        orders_launch(core, job, position);
    }
    mail_started(core, job);
    if (!core->sink.log)
        return;

    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, job->record.placement);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "attempt %u started on %s", job->record.attempt,
             nodes.data);
}

static void finish(struct core *core, struct job *job, JobState state, Reason reason)
{
    job->record.reason = reason;
    enter(core, job, state);
    holdings_learn(core, &job->record);
    if (!job->record.request->errand)
        statistics_note_end(core, job);
    mail_ended(core, job);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "ended as %s%s%s", lifecycle_state_name(state),
             *job->record.explanation ? ": " : "", job->record.explanation);
    if (job_is_transfer(&job->record))
        staging_errand_ended(core, &job->record);
    else if (job->record.request->errand)
        scheduled_runs_errand_ended(core, &job->record);
    else if (job->record.staging)
        staging_job_ended(core, job);

    /* Those that were kept for the array's sake can now be given their time to go. */
    if (job->member && job->member->array->unfinished == 0)
        for (GList *link = job->member->array->members.head; link; link = link->next)
            review(core, link->data);
}

void lifecycle_end(struct core *core, struct job *job, JobState state, Reason reason)
{
    job_unindex(core, job);
    job->record.end_ms = core->now_ms;
    finish(core, job, state, reason);
}

void lifecycle_stop(struct core *core, struct job *job, JobState as)
{
    if (job_is_staging_out(&job->record)) {
        if (as == JOB_STATE__CANCELLED)
            staging_call_off(core, job);
        return;
    }
    /* A cancellation is final, whatever else is asked while the job winds down. */
    if (job->record.stopping_as == JOB_STATE__CANCELLED)
        return;
    job_unindex(core, job);
    job->record.stopping_as = as;
    job->record.resuming = false;
    enter(core, job, JOB_STATE__COMPLETING);
    orders_send(core, job);
}

void lifecycle_finish(struct core *core, struct job *job, const Outcome *outcome)
{
    if (job->record.state == JOB_STATE__COMPLETING)
        return;
    Outcome status = OUTCOME__INIT;
    status.exit_status = outcome ? outcome->exit_status : 0;
    status.signal = outcome ? outcome->signal : 0;
    status.out_of_memory = outcome && outcome->out_of_memory;
    status.run_ms = job_run_ms(&job->record, core->now_ms);
    job->record.outcome = wire_clone(&status);
    JobState as = ending_of_outcome(&status);
    if (as != JOB_STATE__COMPLETED && preemption_is_impending(job->record.preemption))
        as = JOB_STATE__PREEMPTED;
    lifecycle_stop(core, job, as);
}

static void clear_attempt(struct job *job)
{
    Job *record = &job->record;
    free(g_steal_pointer(&record->placement));
    free(g_steal_pointer(&record->outcome));
    free(g_steal_pointer(&record->series));
    free(g_steal_pointer(&record->billing));
    eviction_put_behind(record);
    job->is_hurried = false;
    free(g_steal_pointer(&job->run));
    job->is_called_stuck = false;
    record->start_ms = 0;
    record->end_ms = 0;
    record->suspend_ms = 0;
    record->suspended_for_ms = 0;
    record->resuming = false;
    record->is_restored = false;
    record->stopping_as = JOB_STATE__PENDING;
    record->cancelled_by_user = false;
    record->cancelled_by_uid = 0;
}

static void replace_attempt(struct core *core, struct job *job, const Job *past)
{
    changes_put_job(&core->changes, past);
    changes_retire_job(&core->changes, past);
    usage_keep(core, past);
    staging_reset(job, false);
    clear_attempt(job);
    job->record.attempt++;
    steps_begin_attempt(&job->record);
    job->record.eligible_ms = 0;
}

/* In one step, so that a job that will run again never looks finished. */
static void begin_next_attempt(struct core *core, struct job *job, JobState past_state)
{
    AUTO_ARENA struct arena arena = {0};
    Job past = *job_record(job, &arena);
    past.state = past_state;
    AUTO_FREE Job *told = job->record.request->mail_events ? wire_clone(&past) : NULL;
    replace_attempt(core, job, &past);
    if (past.is_restored) {
        job->record.hold = GREATER(job->record.hold, HOLD__BY_USER);
        job_explain(job, JOB_HELD_BY_RESTORE);
    }
    if (past_state == JOB_STATE__PREEMPTED) { /* which was no fault of its own */
        job->record.eligible_ms = past.eligible_ms;
        job->record.returned_ms = core->now_ms;
    } else {
        job->record.not_before_ms = core->now_ms + REQUEUE_PAUSE_S * INT64_C(1000);
    }
    enter(core, job, JOB_STATE__PENDING);
    if (told)
        mail_requeued(core, job, told);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "requeued%s%s",
             *job->record.explanation ? ": " : "", job->record.explanation);
}

bool lifecycle_may_run_again(const struct job *job)
{
    const JobRequest *request = job->record.request;
    return !request->no_requeue && !request->interactive && job->record.attempt < LIMIT_RESTARTS;
}

void lifecycle_run_again(struct core *core, struct job *job)
{
    job_unindex(core, job);
    job->record.is_restored = false; /* someone has asked for this run */
    begin_next_attempt(core, job, job->record.state);
}

void lifecycle_suspend(struct core *core, struct job *job)
{
    job_unindex(core, job);
    if (!job->record.suspend_ms)
        job->record.suspend_ms = core->now_ms;
    job->record.resuming = false;
    enter(core, job, JOB_STATE__SUSPENDED);
    orders_send(core, job);
}

void lifecycle_set_resuming(struct core *core, struct job *job)
{
    job_unindex(core, job);
    job->record.resuming = true;
    job->record.reason = REASON__RESOURCES;
    job_index(core, job);
}

static void end_suspension(Job *record, int64_t at_ms)
{
    if (record->suspend_ms)
        record->suspended_for_ms += GREATER(at_ms - record->suspend_ms, 0);
    record->suspend_ms = 0;
    record->resuming = false;
    record->reason = REASON__NO_REASON;
}

void lifecycle_resume(struct core *core, struct job *job)
{
    job_unindex(core, job);
    end_suspension(&job->record, core->now_ms);
    if (job->record.preemption && job->record.preemption->carried_out)
        eviction_put_behind(&job->record);
    enter(core, job, JOB_STATE__RUNNING);
    orders_send(core, job);
}

static void launch_again_later(struct core *core, struct job *job)
{
    clear_attempt(job);
    job->record.not_before_ms = core->now_ms + RELAUNCH_PAUSE_MS;
    enter(core, job, JOB_STATE__PENDING);
    core_log(core, LOG_LEVEL_WARNING, job->record.id, "did not start, and waits again: %s",
             job->record.explanation);
}

/* Whether a script that failed has, by the terms of its request, asked to wait again. */
static bool heed_exit_status(struct job *job)
{
    Job *record = &job->record;
    const JobRequest *request = record->request;
    if (record->stopping_as != JOB_STATE__FAILED || request->interactive ||
        record->attempt >= LIMIT_RESTARTS)
        return false;
    uint32_t status = record->outcome ? record->outcome->exit_status : request->error_status;
    if (!status || (status != request->requeue_status && status != request->error_status))
        return false;
    if (record->outcome) {
        AUTO_FREE char *why = xasprintf("its script exited with status %u", status);
        job_explain(job, why);
    }
    record->in_error = status == request->error_status;
    if (record->in_error && record->hold == HOLD__NOT_HELD) {
        record->hold = HOLD__BY_USER;
        record->held_by_uid = record->owner->uid;
    }
    return true;
}

static void recur(struct core *core, struct job *job)
{
    int64_t next_ms = job->record.state == JOB_STATE__CANCELLED ? 0 : crontabs_next_ms(core, job);
    if (!next_ms || job->record.attempt >= LIMIT_RESTARTS)
        return;
    job_unindex(core, job);
    AUTO_ARENA struct arena arena = {0};
    replace_attempt(core, job, job_record(job, &arena));
    staging_reset(job, true);
    job_set_begin(core, job, next_ms);
    job->record.mailed = 0;
    job->record.not_before_ms = 0;
    job_explain(job, "");
    enter(core, job, JOB_STATE__PENDING);
}

void lifecycle_close(struct core *core, struct job *job, JobState state, Reason reason)
{
    finish(core, job, state, reason);
    recur(core, job);
}

void lifecycle_reopen(struct core *core, struct job *job)
{
    enter(core, job, JOB_STATE__COMPLETING);
}

static void conclude(struct core *core, struct job *job)
{
    Job *record = &job->record;
    if (record->stopping_as == JOB_STATE__FAILED && record->step_ran_out_of_memory) {
        record->stopping_as = JOB_STATE__OUT_OF_MEMORY;
        job_explain(job, "a process of one of its steps was killed for want of memory");
    }
    JobState state = record->stopping_as;
    end_suspension(record, record->end_ms);
    record->reason = ending_reason(record);
    bool was_preempted = eviction_conclude(job);
    if (record->request->errand) {
        finish(core, job, state == JOB_STATE__REQUEUED ? JOB_STATE__NODE_FAIL : state,
               record->reason);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    if (core->sink.attempt_ended)
        core->sink.attempt_ended(core->sink.context, job_brief_record(job, &arena));
    if (heed_exit_status(job))
        state = JOB_STATE__REQUEUED;
    if (state == JOB_STATE__REQUEUED ||
        (state == JOB_STATE__NODE_FAIL && lifecycle_may_run_again(job))) {
        begin_next_attempt(core, job, was_preempted ? JOB_STATE__PREEMPTED : state);
        return;
    }
    if (staging_begin_out(job, state))
        lifecycle_reopen(core, job);
    else
        lifecycle_close(core, job, state, record->reason);
}

static bool all_shares_ended(const Placement *placement)
{
    for (size_t i = 0; i < placement->n_shares; i++)
        if (!placement->shares[i]->ended)
            return false;
    return true;
}

static void add_series(Job *record, const Series *more)
{
    struct series sum = {0};
    series_add(&sum, record->series);
    series_add(&sum, more);
    free(record->series);
    Series view = series_view(&sum);
    record->series = wire_clone(&view);
}

void lifecycle_share_ended(struct core *core, struct job *job, const Ended *ended)
{
    Job *record = &job->record;
    bool was_stopping = record->state == JOB_STATE__COMPLETING;
    steps_node_ended(core, job, ended);
    if (ended->series)
        add_series(record, ended->series);

    /* Indexing a wide job afresh for each of its nodes would take the square of their number. */
    if (ended->id->position > 0 && holdings_give_back_share(core, job, ended->id->position)) {
        ending_note(record, ended, core->now_ms);
        job_mark_changed(core, job);
        steps_follow_job(core, job);
        return;
    }
    job_unindex(core, job);
    if (*ended->explanation && ending_turns_on(record, ended->id->position))
        job_explain(job, ended->explanation);
    if (ending_left_no_trace(record, ended) && !record->request->errand && !record->is_restored) {
        launch_again_later(core, job);
        return;
    }
    ending_note(record, ended, core->now_ms);
    if (all_shares_ended(record->placement)) {
        conclude(core, job);
        return;
    }
    record->resuming = false;
    enter(core, job, JOB_STATE__COMPLETING);
    if (!was_stopping)
        orders_send(core, job);
}

void lifecycle_give_up(struct core *core, struct job *job, uint32_t position, EndCause cause,
                       const char *why)
{
    AttemptId id = orders_attempt_id(job, position);
    Ended ended = ENDED__INIT;
    ended.id = &id;
    ended.cause = cause;
    ended.explanation = (char *)why;
    lifecycle_share_ended(core, job, &ended);
}
