#include "core/lifecycle.h"

#include "core/jobs.h"
#include "core/orders.h"
#include "core/review.h"
#include "core/watch.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

/* After a node could not even begin a job, so that a full spool is not tried in a tight loop. */
enum {
    RELAUNCH_PAUSE_MS = 1000
};

static const char *state_name(JobState state)
{
    return protobuf_c_enum_descriptor_get_value(&job_state__descriptor, state)->name;
}

/* Ends a change that began with job_unindex. */
static void enter(struct core *core, struct job *job, JobState state)
{
    job->record.state = state;
    job_index(core, job);
    watches_announce(core->watches, job->record.id, job->member ? job->member->part.id : 0,
                     job->member ? &job->member->tasks : NULL);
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
        share->tasks = (uint32_t)seat->tasks;
        share->cpus = (uint32_t)seat->amount.cpus;
        share->memory_mib = (uint64_t)seat->amount.memory_mib;
        ARENA_PUSH(arena, placement->shares, placement->n_shares, share);
    }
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
    job->record.placement = wire_clone(lifecycle_placement(core, seating, &arena));
    job->record.start_ms = core->now_ms;
    job->record.reason = REASON__NO_REASON;
    job_explain(job, "");
    enter(core, job, JOB_STATE__RUNNING);
    orders_launch(core, job);

    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, job->record.placement);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "attempt %u started on %s", job->record.attempt,
             nodes.data);
}

static void finish(struct core *core, struct job *job, JobState state, Reason reason)
{
    job->record.reason = reason;
    enter(core, job, state);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "ended as %s%s%s", state_name(state),
             *job->record.explanation ? ": " : "", job->record.explanation);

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
    /* A cancellation is final, whatever else is asked while the job winds down. */
    if (job->record.stopping_as == JOB_STATE__CANCELLED)
        return;
    job_unindex(core, job);
    job->record.stopping_as = as;
    job->record.resuming = false;
    enter(core, job, JOB_STATE__COMPLETING);
    orders_send(core, job);
}

static void clear_attempt(struct job *job)
{
    Job *record = &job->record;
    free(g_steal_pointer(&record->placement));
    free(g_steal_pointer(&record->outcome));
    record->start_ms = 0;
    record->end_ms = 0;
    record->suspend_ms = 0;
    record->suspended_for_ms = 0;
    record->resuming = false;
    record->stopping_as = JOB_STATE__PENDING;
    record->cancelled_by_user = false;
    record->cancelled_by_uid = 0;
}

/* In one step, so that a job that will run again never looks finished. */
static void begin_next_attempt(struct core *core, struct job *job, JobState past_state)
{
    Job past = *job_record(job);
    past.state = past_state;
    changes_put_job(&core->changes, &past);
    changes_retire_job(&core->changes, &past);
    clear_attempt(job);
    job->record.attempt++;
    job->record.eligible_ms = 0;
    job->record.not_before_ms = core->now_ms + REQUEUE_PAUSE_S * INT64_C(1000);
    enter(core, job, JOB_STATE__PENDING);
    core_log(core, LOG_LEVEL_INFO, job->record.id, "requeued%s%s",
             *job->record.explanation ? ": " : "", job->record.explanation);
}

bool lifecycle_may_run_again(const struct job *job)
{
    return !job->record.request->no_requeue && job->record.attempt < LIMIT_RESTARTS;
}

void lifecycle_run_again(struct core *core, struct job *job)
{
    job_unindex(core, job);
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
    enter(core, job, JOB_STATE__RUNNING);
    orders_send(core, job);
}

struct ending {
    JobState state;
    Reason reason;
};

static struct ending judge_ending(const Job *record, EndCause cause)
{
    /* An acknowledged cancel or requeue holds, even if the script got to its end first. */
    if (record->stopping_as == JOB_STATE__CANCELLED || record->stopping_as == JOB_STATE__REQUEUED)
        return (struct ending){record->stopping_as, REASON__NO_REASON};
    if (cause == END_CAUSE__TIMED_OUT)
        return (struct ending){JOB_STATE__TIMEOUT, REASON__TIME_LIMIT};
    if (cause == END_CAUSE__UNLAUNCHABLE)
        return (struct ending){JOB_STATE__FAILED, REASON__LAUNCH_FAILED};
    if (cause != END_CAUSE__EXITED || !record->outcome)
        return (struct ending){JOB_STATE__NODE_FAIL, REASON__NODE_LOST};
    if (record->outcome->signal)
        return (struct ending){JOB_STATE__FAILED, REASON__KILLED_BY_SIGNAL};
    if (record->outcome->exit_status)
        return (struct ending){JOB_STATE__FAILED, REASON__NONZERO_EXIT};
    return (struct ending){JOB_STATE__COMPLETED, REASON__NO_REASON};
}

static void launch_again_later(struct core *core, struct job *job)
{
    clear_attempt(job);
    job->record.not_before_ms = core->now_ms + RELAUNCH_PAUSE_MS;
    enter(core, job, JOB_STATE__PENDING);
    core_log(core, LOG_LEVEL_WARNING, job->record.id, "did not start, and waits again: %s",
             job->record.explanation);
}

void lifecycle_attempt_ended(struct core *core, struct job *job, const Ended *ended)
{
    Job *record = &job->record;
    job_unindex(core, job);
    if (*ended->explanation)
        job_explain(job, ended->explanation);
    if (ended->cause == END_CAUSE__NEVER_STARTED && record->stopping_as != JOB_STATE__CANCELLED) {
        launch_again_later(core, job);
        return;
    }
    if (ended->start_ms)
        record->start_ms = ended->start_ms;
    record->end_ms = GREATER(ended->end_ms ? ended->end_ms : core->now_ms, record->start_ms);
    record->outcome = wire_clone(ended->outcome);
    end_suspension(record, record->end_ms);

    struct ending ending = judge_ending(record, ended->cause);
    record->reason = ending.reason;
    if (ending.state == JOB_STATE__REQUEUED ||
        (ending.state == JOB_STATE__NODE_FAIL && lifecycle_may_run_again(job)))
        begin_next_attempt(core, job, ending.state);
    else
        finish(core, job, ending.state, ending.reason);
}

void lifecycle_give_up(struct core *core, struct job *job, EndCause cause, const char *why)
{
    Ended ended = ENDED__INIT;
    ended.cause = cause;
    ended.explanation = (char *)why;
    lifecycle_attempt_ended(core, job, &ended);
}
