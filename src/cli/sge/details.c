#include "cli/sge/details.h"

#include <inttypes.h>
#include <string.h>

#include "cli/sge/common.h"
#include "dialect/sge/record.h"
#include "dialect/sge/values.h"
#include "dialect/slurm/names.h"
#include "model/job_number.h"
#include "model/wire.h"

enum {
    RULE_WIDTH = 62
};

/* Nothing if the value is empty. */
static void add_field(struct buf *out, const char *name, const char *value)
{
    if (*value)
        sge_add_line(out, "%s:%*s%s", name, (int)GREATER(27 - (int)strlen(name), 1), "", value);
}

static void add_path(struct buf *out, const char *name, const char *path, struct arena *arena)
{
    if (*path)
        add_field(out, name, arena_printf(arena, "NONE:NONE:%s", path));
}

static void add_owner(struct buf *out, const Job *job, struct arena *arena)
{
    add_field(out, "job_number", arena_printf(arena, "%" PRIu64, job_number(job)));
    add_field(out, "submission_time", sge_date(job->submit_ms, SGE_LONG_DATE).text);
    add_field(out, "owner", job->owner->user_name);
    add_field(out, "uid", arena_printf(arena, "%u", job->owner->uid));
    add_field(out, "group", job->owner->group_name);
    add_field(out, "gid", arena_printf(arena, "%u", job->owner->gid));
    add_field(out, "sge_o_home", job->owner->home);
    add_field(out, "sge_o_shell", job->owner->shell);
}

static void add_wishes(struct buf *out, const Job *job, struct arena *arena)
{
    const JobRequest *request = job->request;
    const Batch *batch = request->batch;
    uint32_t events = request->mail_events;
    struct sge_list hard = sge_hard_requests(job, arena);
    add_field(out, "sge_o_workdir", batch->submit_folder);
    add_field(out, "sge_o_host", batch->submit_host);
    if (request->begin_ms)
        add_field(out, "execution_time", sge_date(request->begin_ms, SGE_LONG_DATE).text);
    add_field(out, "account", sge_account(request));
    add_field(out, "cwd", batch->work_folder);
    add_path(out, "stderr_path_list", batch->error, arena);
    add_field(out, "merge", sge_attribute(request, SGE_JOINED));
    add_field(out, "hard resource_list", sge_list_text(&hard, arena));
    add_field(out, "soft resource_list", sge_attribute(request, SGE_SOFT_RESOURCES));
    add_field(out, "mail_options",
              arena_printf(arena, "%s%s%s", events & MAIL_EVENT__MAIL_FAIL ? "a" : "",
                           events & MAIL_EVENT__MAIL_BEGIN ? "b" : "",
                           events & MAIL_EVENT__MAIL_END ? "e" : ""));
    add_field(out, "mail_list", *request->mail_to ? request->mail_to : job->owner->user_name);
    add_field(out, "notify", batch->suspend_signal ? "TRUE" : "FALSE");
    add_field(out, "job_name", request->name);
    add_path(out, "stdout_path_list", batch->output, arena);
    add_path(out, "stdin_path_list", batch->input, arena);
    add_field(out, "priority", request->nice ? arena_printf(arena, "%d", -request->nice) : "");
    add_field(out, "hard_queue_list", sge_attribute(request, SGE_HARD_QUEUES));
    add_field(out, "soft_queue_list", sge_attribute(request, SGE_SOFT_QUEUES));
    add_field(out, "restart", request->no_requeue ? "" : "y");
    if (*batch->interpreter)
        add_field(out, "shell_list", arena_printf(arena, "NONE:%s", batch->interpreter));
    add_field(out, "script_file",
              *batch->command ? arena_strndup(arena, batch->command,
                                              strnlen(batch->command, batch->path_length))
                              : "STDIN");
    if (request->resources->parallel) {
        AUTO_BUF struct buf slots = {0};
        sge_format_slots(&slots, request->resources->parallel);
        sge_add_line(out, "parallel environment:  %s range: %s",
                     request->resources->parallel->environment, buf_text(&slots));
    }
    add_field(out, "project", request->account);
    add_field(out, "context", sge_attribute(request, SGE_CONTEXT));
}

static void add_progress(struct buf *out, const Job *job)
{
    uint32_t task = job->array ? job_first_task(job) : 1;
    if (job->in_error)
        sge_add_line(out, "error reason %10u:      %s", task, job->explanation);
    if (job->placement)
        sge_add_line(out, "granted queue %9u:      %s@%s", task, job->placement->partition,
                     job->placement->shares[0]->node);
}

void sge_add_details(struct buf *out, Job *const *records, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    const Job *job = records[0];
    sge_add_rule(out, '=', RULE_WIDTH);
    add_owner(out, job, &arena);
    add_wishes(out, job, &arena);
    struct sge_list predecessors = sge_predecessors(job, &arena);
    add_field(out, "jid_predecessor_list", sge_list_text(&predecessors, &arena));
    if (job->array)
        add_field(out, "job-array tasks",
                  arena_printf(&arena, "%u-%u:%u", job->array->first, sge_last_task(job),
                               job->array->step));
    if (job->array && job->array->throttle)
        add_field(out, "maximum concurrency", arena_printf(&arena, "%u", job->array->throttle));
    const Job *waiting = NULL;
    for (size_t i = 0; i < count; i++) {
        add_progress(out, records[i]);
        if (!waiting && records[i]->state == JOB_STATE__PENDING)
            waiting = records[i];
    }
    if (waiting)
        add_field(out, "scheduling info",
                  waiting->in_error
                      ? "Job is in error state"
                      : arena_printf(&arena, "%s; `drover why %" PRIu64 "` tells more",
                                     slurm_reason_name(waiting->reason), job_number(job)));
}

void sge_show_request(const Submit *submit, struct arena *arena)
{
    Job job = JOB__INIT;
    job.owner = wire_new(arena, &owner__descriptor);
    job.request = submit->request;
    AUTO_BUF struct buf out = {0};
    add_field(&out, "job_number", "unassigned");
    add_wishes(&out, &job, arena);
    add_field(&out, "job-array tasks", submit->array_tasks);
    sge_write(&out);
}
