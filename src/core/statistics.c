#include "core/statistics.h"

#include "core/jobs/jobs.h"
#include "model/job.h"
#include "model/wire.h"

void statistics_note_submission(struct core *core, const struct job *job)
{
    core->statistics.submitted += job_task_count(job);
}

void statistics_note_end(struct core *core, const struct job *job)
{
    const Job *record = &job->record;
    if (record->state == JOB_STATE__NODE_FAIL || record->reason == REASON__LAUNCH_FAILED)
        core->statistics.failed += job_task_count(job);
    else if (record->state == JOB_STATE__CANCELLED || record->state == JOB_STATE__DEADLINE)
        core->statistics.cancelled += job_task_count(job);
    else
        core->statistics.completed += job_task_count(job);
}

void statistics_count(struct core *core, struct job *job, bool is_indexed)
{
    core->waiting_tasks -= job->counted_tasks;
    core->running_jobs -= job->counts_as_running;
    JobState state = job->record.state;
    job->counted_tasks =
        is_indexed && state == JOB_STATE__PENDING ? (uint32_t)job_task_count(job) : 0;
    job->counts_as_running = is_indexed && state == JOB_STATE__RUNNING;
    core->waiting_tasks += job->counted_tasks;
    core->running_jobs += job->counts_as_running;
}

Statistics *statistics_read(struct core *core, bool reset, struct arena *arena)
{
    const struct statistics *own = &core->statistics;
    struct queue_counts counts = queue_counts(core->queue);
    Statistics *statistics = wire_new(arena, &statistics__descriptor);
    statistics->jobs_submitted = own->submitted;
    statistics->jobs_started = own->started;
    statistics->jobs_completed = own->completed;
    statistics->jobs_cancelled = own->cancelled;
    statistics->jobs_failed = own->failed;
    statistics->jobs_pending = core->waiting_tasks;
    statistics->jobs_running = core->running_jobs;

    statistics->passes = counts.passes - own->at_reset.passes;
    statistics->depth_sum = counts.depth_sum - own->at_reset.depth_sum;
    statistics->last_depth = statistics->passes ? counts.last_depth : 0;
    statistics->queue_length = counts.entries;
    statistics->lanes = counts.lanes;
    statistics->backfilled = counts.backfilled - own->at_reset.backfilled;
    statistics->backfilled_ever = counts.backfilled;
    statistics->plans = counts.plans - own->at_reset.plans;
    statistics->reservations = counts.reservations;
    statistics->last_backfill_ms = counts.last_backfill_ms;
    if (reset)
        core->statistics = (struct statistics){.at_reset = counts};
    return statistics;
}

uint64_t statistics_passes(const struct core *core)
{
    return queue_counts(core->queue).passes;
}
