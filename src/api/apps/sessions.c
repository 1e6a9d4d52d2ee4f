/* sessions.c - the caller's jobs that are apps. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "api/apps/apps.h"
#include "api/resources/document.h"
#include "api/resources/job_rows.h"
#include "base/text.h"
#include "cli/calls.h"
#include "model/job.h"
#include "model/wire.h"

/* An app that is being stopped may see its programs end, and take that for a failure. */
static const char *problem_of(const Job *job)
{
    JobState end = job->state == JOB_STATE__COMPLETING ? job->stopping_as : job->state;
    if (end == JOB_STATE__CANCELLED || end == JOB_STATE__TIMEOUT || end == JOB_STATE__PREEMPTED ||
        end == JOB_STATE__OUT_OF_MEMORY)
        return NULL;
    const char *comment = job->request->comment;
    return text_starts_with(comment, APP_FAILED_COMMENT) ? comment + strlen(APP_FAILED_COMMENT)
                                                         : NULL;
}

static const char *phase_of(const Job *job)
{
    switch (job->state) {
    case JOB_STATE__PENDING:
        return "waiting";
    case JOB_STATE__SUSPENDED:
        return "suspended";
    case JOB_STATE__RUNNING:
        return strcmp(job->request->comment, APP_READY_COMMENT) == 0 ? "ready" : "starting";
    default:
        return "ended";
    }
}

static void describe(json_t *row, const struct app_shelf *shelf, const Job *job,
                     struct app_mark mark)
{
    const struct app *app = apps_find(shelf, mark.name);
    put_text(row, "app", mark.name);
    put_text(row, "title", app ? app->title : mark.name);
    put_text(row, "kind", app_kind_name(mark.kind));
    put_text(row, "phase", phase_of(job));
    put_text_if_any(row, "problem", problem_of(job));
    json_auto_t *rows = job_rows((Job *[]){(Job *)job}, 1);
    json_object_set(row, "job", json_array_get(rows, 0));
}

static JobFilter *own_jobs(struct arena *arena)
{
    JobFilter *filter = wire_new(arena, &job_filter__descriptor);
    ARENA_PUSH(arena, filter->uids, filter->n_uids, geteuid());
    return filter;
}

enum err_code apps_find_session(const struct api_request *request, const Job **job,
                                struct app_mark *mark, struct err *err)
{
    JobFilter *filter = own_jobs(request->arena);
    JobRef *ref = wire_new(request->arena, &job_ref__descriptor);
    ref->id = (uint64_t)api_integer(request, "id");
    ref->record_only = true;
    ARENA_PUSH(request->arena, filter->jobs, filter->n_jobs, ref);
    JobList *list = NULL;
    enum err_code code = call_list_jobs(filter, true, request->arena, &list, err);
    if (code && code != ERR_NO_SUCH_JOB)
        return code;
    if (code || list->n_jobs != 1 || !app_mark_read(list->jobs[0], mark))
        return err_set(err, ERR_NO_SUCH_JOB,
                       "job %" PRIu64 " is not an app of yours, or it ended some time ago",
                       ref->id);
    *job = list->jobs[0];
    return ERR_NONE;
}

enum err_code apps_get_session(struct api_request *request, struct err *err)
{
    const Job *job = NULL;
    struct app_mark mark;
    TRY(apps_find_session(request, &job, &mark, err));
    struct app_shelf shelf = apps_shelf(request);
    json_t *row = json_object();
    describe(row, &shelf, job, mark);
    return api_answer(request, STATUS_OK, row);
}

/* A user may have a great many other jobs, so only the apps are kept. */
struct gleaning {
    struct arena *arena;
    Job **jobs;
    size_t count;
};

static void start_over(void *gleaning)
{
    ((struct gleaning *)gleaning)->count = 0;
}

static void glean(void *context, const JobList *piece)
{
    struct gleaning *gleaning = context;
    struct app_mark mark;
    for (size_t i = 0; i < piece->n_jobs; i++)
        if (app_mark_read(piece->jobs[i], &mark))
            ARENA_PUSH(gleaning->arena, gleaning->jobs, gleaning->count,
                       wire_copy(gleaning->arena, piece->jobs[i]));
}

static int newest_first(const void *a, const void *b)
{
    return COMPARE((*(Job *const *)b)->id, (*(Job *const *)a)->id);
}

enum err_code apps_list_sessions(struct api_request *request, struct err *err)
{
    ListJobs list = LIST_JOBS__INIT;
    list.filter = own_jobs(request->arena);
    list.filter->has_extra = true;
    list.brief = true;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_JOBS;
    call.list_jobs = &list;
    struct gleaning found = {request->arena};
    TRY(client_call_in_pieces(&call, &(struct client_taker){start_over, glean, &found}, err));
    if (found.count > 0)
        qsort(found.jobs, found.count, sizeof(Job *), newest_first);
    struct app_shelf shelf = apps_shelf(request);
    json_t *items = json_array();
    struct app_mark mark;
    for (size_t i = 0; i < found.count && app_mark_read(found.jobs[i], &mark); i++)
        describe(add_object(items), &shelf, found.jobs[i], mark);
    return api_answer(request, STATUS_OK, document_list(items, NULL, (int64_t)found.count));
}
