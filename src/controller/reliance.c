#include "controller/reliance.h"

enum {
    MOST_JOBS_NAMED = 8
};

/* That reason follows from another job's end, and tools cancel on it. */
static bool tells_of_failed_dependency(const JobList *list)
{
    for (size_t i = 0; i < list->n_jobs; i++)
        if (list->jobs[i]->reason == REASON__DEPENDENCY_FAILED)
            return true;
    for (size_t i = 0; list->folded && i < list->folded->n_reasons; i++)
        if (list->folded->reasons[i] == REASON__DEPENDENCY_FAILED)
            return true;
    return false;
}

bool reliance_is_narrow(const Call *call, const Reply *reply)
{
    if (call->body_case == CALL__BODY_LIST_CLUSTER)
        return reply->body_case == REPLY__BODY_CLUSTER;
    if (call->body_case != CALL__BODY_LIST_JOBS || reply->body_case != REPLY__BODY_JOB_LIST)
        return false;
    const ListJobs *list = call->list_jobs;
    size_t named = list->filter ? list->filter->n_jobs : 0;
    return named > 0 && named <= MOST_JOBS_NAMED && !list->with_steps &&
           !tells_of_failed_dependency(reply->job_list);
}

static bool names_job(const JobFilter *filter, const struct job_key *job)
{
    for (size_t i = 0; i < filter->n_jobs; i++)
        if (filter->jobs[i]->id == job->id || filter->jobs[i]->id == job->array_id)
            return true;
    return false;
}

static bool comes_with_any_job(enum record_kind kind)
{
    return kind == RECORD_BLOB || kind == RECORD_ANSWER || kind == RECORD_USAGE ||
           kind == RECORD_SPENDING;
}

/* How much of a node is in use is out of date at once in any case, so it waits for no job. */
static bool bears_on(const struct change *change, const Call *call)
{
    if (change->kind == CHANGE_PUT_RECORD || change->kind == CHANGE_DROP_RECORD)
        return !comes_with_any_job(change->record_kind);
    return call->body_case == CALL__BODY_LIST_JOBS &&
           names_job(call->list_jobs->filter, &change->job);
}

bool reliance_covers(const Call *call, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (bears_on(&changes->items[i], call))
            return true;
    return false;
}
