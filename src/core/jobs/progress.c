#include "core/jobs/progress.h"

#include "core/jobs/arrays.h"
#include "core/jobs/jobs.h"
#include "model/job.h"

static struct progress of_job(struct job *job)
{
    if (!job)
        return (struct progress){0};
    bool ended = job_state_is_final(job->record.state);
    return (struct progress){
        .known = true,
        .started = job->record.state != JOB_STATE__PENDING,
        .ended = ended,
        .failed = ended && job->record.state != JOB_STATE__COMPLETED,
        .started_ms = job->record.start_ms ? job->record.start_ms : job->record.end_ms,
        .job = job,
    };
}

static struct progress of_task(const struct array *array, uint32_t task)
{
    struct job *job = array_find_task(array, task);
    if (!job && array_had_task(array, task))
        return (struct progress){.known = true, .started = true, .ended = true};
    return of_job(job);
}

struct progress progress_of(const struct core *core, struct target target)
{
    struct array *array = array_find(core, target.id);
    if (!array)
        return of_job(target.one_task ? NULL : job_find(core, target.id));
    if (target.one_task)
        return of_task(array, target.task);
    return (struct progress){
        .known = true,
        .started = array->unstarted == 0,
        .ended = array->unfinished == 0,
        .failed = array->failed > 0,
        .started_ms = array->last_start_ms ? array->last_start_ms : array->last_end_ms,
        .array = array,
    };
}
