#include "cli/own/job_lookup.h"

#include "base/alloc.h"
#include "base/compare.h"
#include "cli/calls.h"
#include "model/job.h"
#include "model/job_number.h"

enum err_code job_lookup_read_ids(struct selection *selection, struct operands operands,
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
static enum err_code recall(JobFilter *filter, int64_t since_ms, struct arena *arena,
                            JobList **jobs, struct err *err)
{
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = filter;
    query.since_ms = since_ms;
    return call_list_history(&query, arena, jobs, err);
}

enum err_code job_lookup_one(JobRef *ref, struct arena *arena, const Job **job, struct err *err)
{
    JobFilter *filter = job_filter_new(ref, arena);
    JobList *list = NULL;
    enum err_code code = call_list_jobs(filter, false, arena, &list, err);
    if (code == ERR_NO_SUCH_JOB)
        code = recall(filter, 0, arena, &list, err);
    TRY(code);
    AUTO_BUF struct buf name = {0};
    slurm_format_job_ref(&name, ref);
    if (list->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "found no job %.80s", name.data);
    *job = list->jobs[0];
    if (list->n_jobs > 1 || slurm_is_folded(*job))
        return err_set(err, ERR_INVALID, "%.80s has many tasks; name one, as in %llu_%u", name.data,
                       (unsigned long long)ref->id, job_first_task(*job));
    return ERR_NONE;
}

static int compare_to_id(const void *id, const void *job)
{
    return COMPARE(*(const uint64_t *)id, (*(Job *const *)job)->id);
}

/* A task is found by its own id too. */
static enum err_code check_found(const JobFilter *filter, const JobList *jobs, struct err *err)
{
    size_t count = filter->n_jobs ? 2 * jobs->n_jobs : 0;
    AUTO_FREE uint64_t *ids = xcalloc(count + 1, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = i % 2 ? jobs->jobs[i / 2]->id : job_number(jobs->jobs[i / 2]);
    qsort(ids, count, sizeof *ids, compare_uint64);
    for (size_t i = 0; i < filter->n_jobs; i++) {
        if (bsearch(&filter->jobs[i]->id, ids, count, sizeof *ids, compare_uint64))
            continue;
        AUTO_BUF struct buf name = {0};
        slurm_format_job_ref(&name, filter->jobs[i]);
        return err_set(err, ERR_NO_SUCH_JOB, "found no job %.80s", buf_text(&name));
    }
    return ERR_NONE;
}

enum err_code job_lookup_all(JobFilter *filter, int64_t since_ms, struct arena *arena,
                             JobList *jobs, struct err *err)
{
    JobList *past = NULL;
    JobList *queue = &(JobList)JOB_LIST__INIT;
    TRY(recall(filter, since_ms, arena, &past, err));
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
    jobs_sort_by_number(jobs->jobs, jobs->n_jobs);
    return check_found(filter, jobs, err);
}
