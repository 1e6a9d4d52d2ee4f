/* series.c - a job's CPU and memory over time: from the store for the nodes where it has ended, and
 * from its shepherds for the rest.
 */
#include "model/series.h"
#include "cli/own/job_lookup.h"

#include <inttypes.h>
#include <math.h>

#include "api/resources/job_choice.h"
#include "api/tables.h"
#include "cli/calls.h"
#include "cli/survey.h"
#include "model/job.h"
#include "sheet/forms.h"

enum {
    SHORTEST_STEP_MS = 1000 /* in less, the clock's ticks would show as a spike */
};

/* The latest attempt that started, or else the one that waits. */
static enum err_code recall(uint64_t id, struct arena *arena, const Job **job, struct err *err)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = id;
    ref.record_only = true;
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = (JobRef *[]){&ref};
    filter.n_jobs = 1;
    ListHistory query = LIST_HISTORY__INIT;
    query.filter = &filter;
    query.every_attempt = query.with_series = true;
    JobList *list = NULL;
    TRY(call_list_history(&query, arena, &list, err));
    if (list->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "found no job %" PRIu64, id);
    size_t at = list->n_jobs - 1;
    while (at > 0 && !list->jobs[at]->placement)
        at--;
    *job = list->jobs[at];
    if ((*job)->series->withheld)
        return err_set(err, ERR_DENIED,
                       "job %" PRIu64 " belongs to %s, and only they or an administrator or "
                       "operator may see what it uses",
                       id, (*job)->owner->user_name);
    return ERR_NONE;
}

/* Returns how many nodes gave no answer. */
static size_t add_running(struct series *sum, const Job *job, struct arena *arena)
{
    StepGranted *granted = NULL;
    struct err err;
    if (survey_get_grant(job->id, NULL, arena, &granted, &err) ||
        granted->job->attempt != job->attempt)
        return job->placement->n_shares;
    const struct survey_answer *answers = survey_nodes(granted, arena);
    size_t missing = 0;
    for (size_t i = 0; i < granted->step->n_shares; i++) {
        missing += !answers[i].reply;
        if (answers[i].reply)
            series_add(sum, answers[i].reply->series);
    }
    return missing;
}

static void add_steps(json_t *answer, const struct series *series)
{
    int64_t step_ms = series_step_ms(series);
    for (size_t i = 0; i < series_steps(series); i++) {
        int64_t from_ms = (int64_t)i * step_ms;
        int64_t length_ms = LESSER(step_ms, series->length_ms - from_ms);
        if (length_ms < SHORTEST_STEP_MS)
            return;
        json_array_append_new(json_object_get(answer, "elapsed_s"),
                              json_real((double)(from_ms + length_ms) / 1000));
        json_array_append_new(
            json_object_get(answer, "cpus"),
            json_real(round(1000 * (double)series->cpu_ms[i] / (double)length_ms) / 1000));
        json_array_append_new(json_object_get(answer, "memory_bytes"),
                              json_integer((json_int_t)series->memory_kib[i] << 10));
    }
}

static enum err_code get_job_series(struct api_request *request, struct err *err)
{
    JobFilter *filter = NULL;
    const Job *job = NULL;
    TRY(job_choice_one(request, false, &filter, err));
    TRY(job_lookup_one(filter->jobs[0], request->arena, &job, err));
    TRY(recall(job->id, request->arena, &job, err));
    struct series sum = {0};
    size_t missing = 0;
    if (job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__SUSPENDED)
        missing = add_running(&sum, job, request->arena);
    if (missing > 0) /* perhaps because it has ended meanwhile */
        TRY(recall(job->id, request->arena, &job, err));
    if (job->state != JOB_STATE__RUNNING && job->state != JOB_STATE__SUSPENDED) {
        sum = (struct series){0};
        series_add(&sum, job->series);
        missing = 0;
        for (size_t i = 0; job_state_is_active(job->state) && i < job->placement->n_shares; i++)
            missing += !job->placement->shares[i]->ended;
    }
    struct job_size size = job_size(job);
    json_t *answer =
        json_pack("{sb so sI sI sI s[] s[] s[] sI}", "running", job_state_is_active(job->state),
                  "started", sheet_instant_json(job->placement ? job->start_ms : 0), "step_s",
                  (json_int_t)series_step_ms(&sum) / 1000, "held_cpus", (json_int_t)size.cpus,
                  "held_memory_bytes", (json_int_t)size.memory_mib << 20, "elapsed_s", "cpus",
                  "memory_bytes", "missing_nodes", (json_int_t)missing);
    add_steps(answer, &sum);
    return api_answer(request, 200, answer);
}

const struct api_handler api_series_handlers[] = {{"get_job_series", get_job_series}, {NULL}};
