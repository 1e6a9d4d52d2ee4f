#include "core/access/privacy.h"

#include <string.h>

#include "core/access/permission.h"
#include "model/wire.h"

#define COPY(arena, message) arena_copy(arena, message, sizeof *(message))

/* What they report names files, remotes and repositories. */
static void veil_errands(Job *job, struct arena *arena)
{
    job->request->staging = NULL;
    if (job->staging) {
        job->staging = COPY(arena, job->staging);
        job->staging->failure = "";
    }
    if (job->request->errand || job->reason == REASON__STAGE_IN_FAILED)
        job->explanation = "";
    if (job->request->errand && job->outcome) {
        job->outcome = COPY(arena, job->outcome);
        job->outcome->log = (ProtobufCBinaryData){0};
    }
}

static Job *veil_series(const struct caller *caller, Job *job, struct arena *arena)
{
    if (!job || !job->series || permission_allows(caller, OPERATION_MEASURE_JOB, job))
        return job;
    job = COPY(arena, job);
    job->series = wire_new(arena, &series__descriptor);
    job->series->withheld = true;
    return job;
}

static Job *veil_job(const struct caller *caller, Job *job, struct arena *arena)
{
    job = veil_series(caller, job, arena);
    if (!job || !job->request ||
        !(job->request->batch || job->request->staging || job->request->errand) ||
        permission_allows(
            caller, job->request->errand ? OPERATION_MANAGE_STORAGE : OPERATION_READ_SCRIPT, job))
        return job;
    job = COPY(arena, job);
    job->request = COPY(arena, job->request);
    veil_errands(job, arena);
    if (!job->request->batch) /* a brief view has none */
        return job;
    Batch *batch = job->request->batch = COPY(arena, job->request->batch);
    batch->submit_line = "";
    batch->footprint = NULL;
    batch->command =
        arena_strndup(arena, batch->command, strnlen(batch->command, batch->path_length));
    return job;
}

/* A step does not say where its job runs, so a compute node's root owns none. */
static Step *veil_step(const struct caller *caller, Step *step, struct arena *arena)
{
    if (!step || !step->request)
        return step;
    Owner owner = OWNER__INIT;
    owner.uid = step->uid;
    Job job = JOB__INIT;
    job.owner = &owner;
    if (permission_allows(caller, OPERATION_READ_SCRIPT, &job))
        return step;
    step = COPY(arena, step);
    step->request = COPY(arena, step->request);
    step->request->submit_line = "";
    step->request->n_paths = 0;
    step->request->unseen_folder = "";
    return step;
}

static JobList *veil_list(const struct caller *caller, const JobList *list, struct arena *arena)
{
    JobList *view = COPY(arena, list);
    view->jobs = arena_alloc(arena, list->n_jobs * sizeof(Job *));
    for (size_t i = 0; i < list->n_jobs; i++)
        view->jobs[i] = veil_job(caller, list->jobs[i], arena);
    view->steps = arena_alloc(arena, list->n_steps * sizeof(Step *));
    for (size_t i = 0; i < list->n_steps; i++)
        view->steps[i] = veil_step(caller, list->steps[i], arena);
    return view;
}

const Reply *privacy_veil(const struct caller *caller, const Reply *reply, struct arena *arena)
{
    Reply *view = COPY(arena, reply);
    if (reply->body_case == REPLY__BODY_JOB_LIST) {
        view->job_list = veil_list(caller, reply->job_list, arena);
    } else if (reply->body_case == REPLY__BODY_WAITED) {
        view->waited = COPY(arena, reply->waited);
        view->waited->worst = veil_job(caller, reply->waited->worst, arena);
    } else if (reply->body_case == REPLY__BODY_NEWS) {
        view->news = COPY(arena, reply->news);
        view->news->job = veil_job(caller, reply->news->job, arena);
        view->news->step = veil_step(caller, reply->news->step, arena);
    } else if (reply->body_case == REPLY__BODY_STEP_GRANTED) {
        view->step_granted = COPY(arena, reply->step_granted);
        view->step_granted->job = veil_job(caller, reply->step_granted->job, arena);
        view->step_granted->step = veil_step(caller, reply->step_granted->step, arena);
    }
    return view;
}
