#include "model/attempt.h"

#include "model/job.h"

AttemptId attempt_id_of_launch(const Launch *launch)
{
    AttemptId id = ATTEMPT_ID__INIT;
    id.job_id = launch->job->id;
    id.attempt = launch->job->attempt;
    id.position = launch->position;
    return id;
}

bool attempt_launch_is_whole(const Launch *launch)
{
    const Job *job = launch->job;
    const JobRequest *request = job->request;
    return job->owner && job->placement && launch->position < job->placement->n_shares && request &&
           request->batch && request->resources && request->resources->n_chunks &&
           (launch->payload || !job_has_script_at(job, launch->position));
}

unsigned attempt_id_hash(const void *id)
{
    const AttemptId *attempt = id;
    return ((unsigned)attempt->job_id * 31 + attempt->attempt) * 65599 + attempt->position;
}

int attempt_id_equal(const void *a, const void *b)
{
    const AttemptId *first = a;
    const AttemptId *second = b;
    return first->job_id == second->job_id && first->attempt == second->attempt &&
           first->position == second->position;
}
