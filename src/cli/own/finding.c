#include "cli/own/finding.h"

#include "cli/calls.h"
#include "model/job.h"

enum err_code finding_read_jobs(struct selection *selection, struct operands operands,
                                struct err *err)
{
    for (size_t i = 0; i < operands.count; i++)
        TRY(selection_add_jobs(selection,
                               slurm_respell_job_id(operands.words[i], &selection->arena), err));
    if (operands.count > 0 && selection->ids.count == 0)
        return err_set(err, ERR_INVALID, "the job's id is empty");
    for (size_t i = 0; i < selection->ids.count; i++)
        if (selection->ids.items[i].step)
            return err_set(err, ERR_UNSUPPORTED, "'%.80s' is a step; name its job",
                           selection->ids.items[i].text);
    return ERR_NONE;
}

/* From history: the last attempt of each that had not ended before `since_ms`. */
static enum err_code finding_recall(JobFilter *filter, int64_t since_ms, struct arena *arena,
                                    JobList **jobs, struct err *err)
{
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = filter;
    query.since_ms = since_ms;
    return call_list_history(&query, arena, jobs, err);
}

enum err_code finding_one(JobRef *ref, struct arena *arena, const Job **job, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = &ref;
    filter.n_jobs = 1;
    JobList *list = NULL;
    enum err_code code = call_list_jobs(&filter, false, arena, &list, err);
    if (code == ERR_NO_SUCH_JOB)
        code = finding_recall(&filter, 0, arena, &list, err);
    TRY(code);
    AUTO_BUF struct buf name = {0};
    slurm_format_job_ref(&name, ref);
    if (list->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "found no job %.80s", name.data);
    *job = list->jobs[0];
    if (list->n_jobs > 1 || slurm_is_folded(*job))
        return err_set(err, ERR_INVALID, "%.80s has many tasks; name one, as in %llu_%u", name.data,
                       (unsigned long long)ref->id, slurm_first_task(*job));
    return ERR_NONE;
}

static uint64_t shown_id(const Job *job)
{
    return job->array ? job->array->id : job->id;
}

static int compare_shown(const void *left, const void *right)
{
    const Job *a = *(Job *const *)left;
    const Job *b = *(Job *const *)right;
    int order = COMPARE(shown_id(a), shown_id(b));
    return order ? order : COMPARE(slurm_first_task(a), slurm_first_task(b));
}

void finding_sort(JobList *jobs)
{
    if (jobs->n_jobs > 1)
        qsort(jobs->jobs, jobs->n_jobs, sizeof(Job *), compare_shown);
}

static int compare_to_id(const void *id, const void *job)
{
    return COMPARE(*(const uint64_t *)id, (*(Job *const *)job)->id);
}

static enum err_code check_found(const JobRef *ref, const JobList *jobs, struct err *err)
{
    for (size_t i = 0; i < jobs->n_jobs; i++)
        if (jobs->jobs[i]->id == ref->id || shown_id(jobs->jobs[i]) == ref->id)
            return ERR_NONE;
    AUTO_BUF struct buf name = {0};
    slurm_format_job_ref(&name, ref);
    return err_set(err, ERR_NO_SUCH_JOB, "found no job %.80s", buf_text(&name));
}

enum err_code finding_gather(JobFilter *filter, int64_t since_ms, struct arena *arena,
                             JobList *jobs, struct err *err)
{
    JobList *past = NULL;
    JobList *queue = &(JobList)JOB_LIST__INIT;
    TRY(finding_recall(filter, since_ms, arena, &past, err));
    enum err_code code = call_list_jobs(filter, true, arena, &queue, err);
    if (code && code != ERR_NO_SUCH_JOB)
        return code;
    *jobs = *past;
    for (size_t i = 0; i < jobs->n_jobs && queue->n_jobs > 0; i++) {
        Job *job = jobs->jobs[i];
        Job **live = bsearch(&job->id, queue->jobs, queue->n_jobs, sizeof(Job *), compare_to_id);
        if (live && job->state == JOB_STATE__PENDING && (*live)->state == JOB_STATE__PENDING) {
            job->reason = (*live)->reason;
            job->explanation = (*live)->explanation;
        }
    }
    finding_sort(jobs);
    for (size_t i = 0; i < filter->n_jobs; i++)
        TRY(check_found(filter->jobs[i], jobs, err));
    return ERR_NONE;
}
