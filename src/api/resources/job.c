/* job.c - one job: all that is known of it, its script, and waiting for its end. */
#include <poll.h>
#include <string.h>

#include "api/resources/document.h"
#include "api/resources/job_choice.h"
#include "api/resources/job_rows.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/indexset.h"
#include "cli/calls.h"
#include "cli/own/job_sheet.h"
#include "cli/own/script_dialects.h"
#include "dialect/dialect.h"
#include "dialect/slurm/crontab.h"
#include "dialect/slurm/dependency.h"
#include "model/job.h"
#include "why/past.h"

enum {
    USUAL_WAIT_S = 30,
    STATE_COUNT = JOB_STATE__PREEMPTED + 1,
};

static void put_and_clear(json_t *object, const char *key, struct buf *text)
{
    put_text_if_any(object, key, text->data);
    buf_truncate(text, 0);
}

static void add_request(json_t *detail, const Job *job)
{
    const JobRequest *request = job->request;
    const Batch *batch = request->batch;
    Dialect dialect = dialect_of(job);
    enum script_kind kind = dialect == DIALECT__GRID_ENGINE ? SCRIPT_SGE : SCRIPT_PBS;
    put_text(detail, "dialect",
             script_dialects[dialect == DIALECT__SLURM ? SCRIPT_SLURM : kind].name);
    put_text_if_any(detail, "command", batch ? batch->command : NULL);
    put_text_if_any(detail, "work_folder", batch ? batch->work_folder : NULL);
    AUTO_BUF struct buf text = {0};
    bool has_files = !request->interactive && !request->errand && !job->imported;
    for (enum job_stream stream = JOB_STDOUT; stream <= JOB_STDERR; stream++) {
        if (has_files)
            dialect_stream_path(&text, job, stream);
        put_and_clear(detail, stream == JOB_STDOUT ? "output" : "error", &text);
    }
    if (job->dependencies && job->dependencies->n_terms > 0)
        slurm_format_dependencies(&text, job->dependencies);
    put_and_clear(detail, "dependency", &text);
    put_text_if_any(detail, "comment", request->comment);
    put_text_if_any(detail, "reservation", request->resources->reservation);
    put_flag(detail, "held", job->hold != HOLD__NOT_HELD);
    put_flag(detail, "interactive", request->interactive);
}

static void add_step(json_t *row, const Step *step, struct arena *arena)
{
    put_text(row, "step", arena_printf(arena, "%u", step->id));
    put_count(row, "attempt", step->attempt);
    put_text(row, "name", step->request ? step->request->name : "");
    put_text(row, "state", job_sheet_state(step->state));
    char **names = arena_alloc(arena, (step->n_shares + 1) * sizeof *names);
    for (size_t i = 0; i < step->n_shares; i++)
        names[i] = step->shares[i]->node;
    AUTO_BUF struct buf nodes = {0};
    hostlist_format(&nodes, names, step->n_shares);
    put_text(row, "nodes", buf_text(&nodes));
    put_count(row, "tasks", step->task_count);
    put_count(row, "cpus", step->cpu_count);
    put_instant(row, "started", step->start_ms);
    put_instant(row, "ended", step->end_ms);

    const Outcome *end = job_state_is_final(step->state) ? step->outcome : NULL;
    Job alike = JOB__INIT;
    alike.state = step->state;
    alike.outcome = step->outcome;
    put(row, "exit_status", end ? json_integer(job_exit_status(&alike)) : NULL);
    put(row, "cpu_s",
        end ? json_real((double)(end->user_cpu_us + end->system_cpu_us) / 1e6) : NULL);
    put_count_if_any(row, "peak_memory_bytes", end ? (int64_t)end->peak_memory_kib << 10 : 0);
}

static json_t *count_tasks(const JobList *history)
{
    uint64_t counts[STATE_COUNT] = {0};
    for (size_t i = 0; i < history->n_jobs; i++) {
        const Job *job = history->jobs[i];
        bool is_last = i + 1 == history->n_jobs || history->jobs[i + 1]->id != job->id;
        if (is_last && job->array && (size_t)job->state < STATE_COUNT)
            counts[job->state] += indexset_count_listed(job->array->tasks);
    }
    return job_counts(counts, STATE_COUNT);
}

/* The last attempt of the record that has the id, or else of the last that was named. */
static Job *choose_record(const JobList *history, uint64_t id)
{
    for (size_t i = history->n_jobs; i-- > 0;)
        if (history->jobs[i]->id == id)
            return history->jobs[i];
    return history->jobs[history->n_jobs - 1];
}

/* Only the queue knows why it waits. It may have left that by now. */
static void add_standing(JobFilter *filter, Job *job, struct arena *arena)
{
    JobList *live = NULL;
    struct err err;
    if (job->state != JOB_STATE__PENDING || call_list_jobs(filter, true, arena, &live, &err))
        return;
    for (size_t i = 0; i < live->n_jobs; i++) {
        if (live->jobs[i]->id != job->id || live->jobs[i]->state != JOB_STATE__PENDING)
            continue;
        job->reason = live->jobs[i]->reason;
        job->explanation = live->jobs[i]->explanation;
        job->priority = live->jobs[i]->priority;
    }
}

static json_t *describe(const JobList *history, Job *job, struct arena *arena)
{
    Job **attempts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < history->n_jobs; i++)
        if (history->jobs[i]->id == job->id)
            ARENA_PUSH(arena, attempts, count, history->jobs[i]);
    json_t *rows = job_rows(attempts, count);
    json_t *detail = json_copy(json_array_get(rows, count - 1));
    add_request(detail, job);
    put(detail, "attempts", rows);
    json_t *steps = put_array(detail, "steps");
    for (size_t i = 0; i < history->n_steps; i++)
        if (history->steps[i]->job_id == job->id)
            add_step(add_object(steps), history->steps[i], arena);
    const struct voice voice = {arena, clock_wall_ms()};
    put(detail, "timeline", past_timeline(&voice, history, job));
    put(detail, "efficiency",
        job_state_is_final(job->state) ? past_efficiency(&voice, history, job) : NULL);
    put(detail, "task_counts", count_tasks(history));
    return detail;
}

static enum err_code get_job(struct api_request *request, struct err *err)
{
    ListHistory query = LIST_HISTORY__INIT;
    query.every_attempt = query.with_steps = true;
    TRY(job_choice_one(request, false, &query.filter, err));
    JobList *history = NULL;
    TRY(call_list_history(&query, request->arena, &history, err));
    if (history->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "there is no job %.80s", api_text(request, "job"));
    Job *job = choose_record(history, query.filter->jobs[0]->id);
    add_standing(query.filter, job, request->arena);
    return api_answer(request, STATUS_OK, describe(history, job, request->arena));
}

static enum err_code answer_text(struct api_request *request, const char *key,
                                 ProtobufCBinaryData bytes)
{
    json_t *answer = json_object();
    put_text(answer, key,
             bytes.len ? arena_strndup(request->arena, (char *)bytes.data, bytes.len) : "");
    return api_answer(request, STATUS_OK, answer);
}

static enum err_code get_job_script(struct api_request *request, struct err *err)
{
    JobFilter *filter = NULL;
    TRY(job_choice_one(request, false, &filter, err));
    ReadScript read = READ_SCRIPT__INIT;
    read.job = filter->jobs[0];
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_SCRIPT, &read, request->arena, &reply, err));
    return answer_text(request, "script", reply->script->script);
}

static enum err_code get_crontab(struct api_request *request, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_CRONTAB, NULL, request->arena, &reply, err));
    AUTO_BUF struct buf text = {0};
    if (reply->crontab->text.len > 0)
        slurm_format_crontab(&text, reply->crontab);
    return answer_text(request, "text", (ProtobufCBinaryData){text.len, (uint8_t *)text.data});
}

struct patience {
    int64_t most_s;
    int hangup;
    bool ran_out;
};

static bool goes_on_waiting(void *context, int64_t waited_s)
{
    struct patience *patience = context;
    patience->ran_out =
        waited_s >= patience->most_s || poll(&(struct pollfd){patience->hangup, POLLIN}, 1, 0) > 0;
    return !patience->ran_out;
}

static enum err_code wait_for_job(struct api_request *request, struct err *err)
{
    JobFilter *filter = NULL;
    TRY(job_choice_one(request, false, &filter, err));
    struct patience patience = {api_integer(request, "timeout_s"), api_hangup_fd(request)};
    patience.most_s = patience.most_s ? patience.most_s : USUAL_WAIT_S;
    Waited *waited = NULL;
    if (call_wait_for_jobs(filter->jobs, 1, &(struct client_ticker){goes_on_waiting, &patience},
                           request->arena, &waited, err) &&
        !patience.ran_out)
        return err->code;
    json_t *answer = json_object();
    put_flag(answer, "ended", waited != NULL);
    put(answer, "exit_status", waited ? json_integer(waited->exit_status) : NULL);
    return api_answer(request, STATUS_OK, answer);
}

const struct api_handler api_job_handlers[] = {
    {"get_job", get_job},
    {"get_job_script", get_job_script},
    {"wait_for_job", wait_for_job},
    {"get_crontab", get_crontab},
    {0},
};
