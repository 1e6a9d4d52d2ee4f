/* record_job.c - the attributes of a job. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/pbs/depend.h"
#include "dialect/pbs/errors.h"
#include "dialect/pbs/options.h"
#include "dialect/pbs/record.h"
#include "model/job.h"

struct subject {
    struct pbs_record *record;
    const struct pbs_view *view;
    const struct pbs_row *row;
    const Job *job;
    const JobRequest *request;
    const Batch *batch;
    bool is_pro;
};

static const char *truth(bool value)
{
    return value ? "True" : "False";
}

static void put_kept(const struct subject *it, const char *name, const char *otherwise)
{
    const char *value = pbs_attribute(it->request, name);
    pbs_put(it->record, name, "%s", value ? value : otherwise);
}

static void put_usage(const struct subject *it)
{
    const Outcome *used = it->row->used ? it->row->used : it->job->outcome;
    if (!pbs_row_is_placed(it->row))
        return;
    if (used) {
        pbs_put_duration(it->record, "resources_used.cput", pbs_cpu_seconds(it->row));
        pbs_put(it->record, "resources_used.mem", "%" PRIu64 "kb", used->peak_memory_kib);
    }
    if (it->is_pro)
        pbs_put_number(it->record, "resources_used.ncpus", (int64_t)job_size(it->job).cpus);
    pbs_put_duration(it->record, "resources_used.walltime",
                     job_run_ms(it->job, it->view->now_ms) / 1000);
}

static void put_path(const struct subject *it, const char *name, enum job_stream stream)
{
    Job job = *it->job;
    ArrayPart part = job.array ? *job.array : (ArrayPart)ARRAY_PART__INIT;
    if (job.array) {
        part.tasks =
            it->row->kind == PBS_TASK ? arena_printf(&it->record->arena, "%u", it->row->task) : "*";
        job.array = &part;
    }
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "%s:", it->batch->submit_host);
    dialect_stream_path(&path, &job, stream);
    pbs_put_buf(it->record, name, &path);
}

static void put_hosts(const struct subject *it)
{
    const Placement *placement = it->job->placement;
    AUTO_BUF struct buf text = {0};
    if (!pbs_row_is_placed(it->row))
        return;
    pbs_add_hosts(&text, it->view, placement);
    pbs_put_buf(it->record, "exec_host", &text);
    for (size_t i = 0; it->is_pro && i < placement->n_shares; i++)
        buf_printf(&text, "%s(%s:ncpus=%u:mem=%" PRIu64 "kb)", i ? "+" : "",
                   placement->shares[i]->node, placement->shares[i]->cpus,
                   placement->shares[i]->memory_mib * 1024);
    pbs_put_buf(it->record, "exec_vnode", &text);
}

static void put_mail(const struct subject *it)
{
    uint32_t events = it->request->mail_events;
    pbs_put(it->record, "Mail_Points", "%s%s%s%s%s", events ? "" : "n",
            events & MAIL_EVENT__MAIL_ABORT ? "a" : "", events & MAIL_EVENT__MAIL_BEGIN ? "b" : "",
            events & MAIL_EVENT__MAIL_END ? "e" : "", events & MAIL_EVENT__MAIL_FAIL ? "f" : "");
    pbs_put(it->record, "Mail_Users", "%s", it->request->mail_to);
}

/* A name that XML or a tool could misread is left out. */
static bool is_plain_resource(const char *name)
{
    if (!text_starts_with(name, PBS_RESOURCE) ||
        !isalpha((unsigned char)name[strlen(PBS_RESOURCE)]))
        return false;
    for (name += strlen(PBS_RESOURCE);
         isalnum((unsigned char)*name) || *name == '_' || *name == '-';)
        name++;
    return !*name;
}

static bool has_kept(const struct subject *it, const char *name)
{
    return pbs_attribute(it->request, name) != NULL;
}

/* What it was submitted with, and what follows from that; a job of any dialect has the latter. */
static void put_resources(const struct subject *it)
{
    static char *const derived[] = {PBS_RESOURCE "ncpus", PBS_RESOURCE "nodect",
                                    PBS_RESOURCE "ngpus", PBS_RESOURCE "walltime"};
    struct pbs_record *record = it->record;
    struct job_size size = job_requested_size(it->request->resources);
    uint64_t nodes = GREATER(size.nodes, 1);
    for (size_t i = 0; i < it->batch->n_attributes; i++) {
        const Attribute *kept = it->batch->attributes[i];
        if (is_plain_resource(kept->name) &&
            !strings_contain(derived, COUNT_OF(derived), kept->name))
            pbs_put(record, kept->name, "%s", kept->value);
    }
    if (size.memory_mib && !has_kept(it, PBS_RESOURCE "mem"))
        pbs_put_size(record, PBS_RESOURCE "mem", size.memory_mib);
    pbs_put_number(record, PBS_RESOURCE "ncpus", (int64_t)size.cpus);
    if (size.gpus)
        pbs_put_number(record, PBS_RESOURCE "ngpus", (int64_t)size.gpus);
    pbs_put_number(record, PBS_RESOURCE "nodect",
                   (int64_t)pbs_count_parts(it->view, it->request->resources));
    if (!it->is_pro && !has_kept(it, PBS_RESOURCE "nodes") && size.cpus % nodes == 0)
        pbs_put(record, PBS_RESOURCE "nodes", "%" PRIu64 ":ppn=%" PRIu64, nodes, size.cpus / nodes);
    if (it->is_pro && !has_kept(it, PBS_RESOURCE "select") && size.cpus % nodes == 0)
        pbs_put(record, PBS_RESOURCE "select", "%" PRIu64 ":ncpus=%" PRIu64, nodes,
                size.cpus / nodes);
    pbs_put_duration(record, PBS_RESOURCE "walltime", it->request->time_limit_s);
}

static void put_array(const struct subject *it)
{
    struct pbs_record *record = it->record;
    const ArrayPart *array = it->job->array;
    if (it->row->kind == PBS_TASK && it->is_pro)
        pbs_put(record, "array_id", "%" PRIu64 "[].%s", array->id, it->view->server);
    if (it->row->kind == PBS_TASK)
        pbs_put_number(record, it->is_pro ? "array_index" : "job_array_id", it->row->task);
    if (it->row->kind != PBS_ARRAY)
        return;
    const char *typed = pbs_attribute(it->request, "array_indices_submitted");
    typed = typed ? typed : pbs_attribute(it->request, "job_array_request");
    if (!typed)
        typed = arena_printf(&record->arena, "%u-%u:%u", array->first, array->last, array->step);
    pbs_put(record, it->is_pro ? "array_indices_submitted" : "job_array_request", "%s", typed);
    if (!it->is_pro)
        return;
    struct pbs_task_counts counts = pbs_count_tasks(it->row);
    pbs_put(record, "array", "True");
    pbs_put(record, "array_state_count", "Queued:%zu Running:%zu Exiting:0 Expired:%zu",
            counts.waiting, counts.running, counts.ended);
    if (array->throttle)
        pbs_put_number(record, "max_run_subjobs", array->throttle);
}

static void put_course(const struct subject *it)
{
    struct pbs_record *record = it->record;
    const Job *job = it->job;
    int status = 0;
    pbs_put_instant(record, "etime", job->eligible_ms);
    if (pbs_row_is_placed(it->row)) {
        pbs_put_instant(record, it->is_pro ? "stime" : "start_time", job->start_ms);
        pbs_put_number(record, it->is_pro ? "run_count" : "start_count", job->attempt + 1);
    }
    if (it->row->state == 'R' && !it->is_pro && it->request->time_limit_s > 0)
        pbs_put_number(record, "Walltime.Remaining",
                       it->request->time_limit_s - job_run_ms(job, it->view->now_ms) / 1000);
    if (!pbs_row_has_ended(it->row))
        return;
    pbs_put_instant(record, it->is_pro ? "obittime" : "comp_time", job->end_ms);
    if (pbs_exit_status(it->view->flavour, job, &status))
        pbs_put_number(record, it->is_pro ? "Exit_status" : "exit_status", status);
}

static const char *hold_types(const Job *job)
{
    if (job->hold)
        return job->hold == HOLD__BY_USER ? "u" : "o";
    bool depends = job->reason == REASON__DEPENDENCY || job->reason == REASON__DEPENDENCY_FAILED;
    return job->state == JOB_STATE__PENDING && depends ? "s" : "n";
}

static void put_submission(const struct subject *it)
{
    struct pbs_record *record = it->record;
    const char *arguments = strchr(it->batch->submit_line, ' ');
    const char *group = pbs_attribute(it->request, "group_list");
    pbs_put(record, "Shell_Path_List", "%s", it->batch->interpreter);
    pbs_put(record, "Variable_List",
            "PBS_O_HOME=%s,PBS_O_LOGNAME=%s,PBS_O_WORKDIR=%s,PBS_O_HOST=%s", it->job->owner->home,
            it->job->owner->user_name, it->batch->submit_folder, it->batch->submit_host);
    pbs_put(record, "euser", "%s", it->job->owner->user_name);
    pbs_put(record, "egroup", "%s", group ? group : it->job->owner->group_name);
    pbs_put(record, it->is_pro ? "Submit_arguments" : "submit_args", "%s",
            arguments ? arguments + 1 : "");
    pbs_put(record, it->is_pro ? "Submit_Host" : "submit_host", "%s", it->batch->submit_host);
    pbs_put(record, it->is_pro ? "jobdir" : "init_work_dir", "%s", it->batch->work_folder);
    put_kept(it, "project", it->is_pro ? "_pbs_project_default" : "");
    put_kept(it, "Remove_Files", "");
    put_kept(it, "sandbox", "");
    put_kept(it, "Resource_Request_2", "");
    if (it->request->interactive)
        pbs_put(record, "interactive", "True");
}

void pbs_describe_job(struct pbs_record *record, const struct pbs_view *view,
                      const struct pbs_row *row)
{
    static const Batch no_batch = BATCH__INIT;
    const Job *job = row->job;
    const JobRequest *request = job->request;
    struct subject it = {record,
                         view,
                         row,
                         job,
                         request,
                         request->batch ? request->batch : &no_batch,
                         view->flavour == DIALECT__PBS_PRO};
    AUTO_BUF struct buf text = {0};
    pbs_add_row_id(&text, view, row);
    record->name = arena_strdup(&record->arena, text.data);
    buf_truncate(&text, 0);
    pbs_add_row_name(&text, view, row);
    pbs_put_buf(record, "Job_Name", &text);
    pbs_put(record, "Job_Owner", "%s@%s", job->owner->user_name, it.batch->submit_host);
    put_usage(&it);
    pbs_put(record, "job_state", "%c", row->state);
    pbs_put(record, "queue", "%s", pbs_queue_of(job));
    pbs_put(record, "server", "%s", view->server);
    pbs_put(record, "Account_Name", "%s", request->account);
    pbs_put(record, "Checkpoint", "u");
    pbs_put_instant(record, "ctime", job->submit_ms);
    pbs_format_depend(&text, job->dependencies, view->server);
    pbs_put_buf(record, "depend", &text);
    put_path(&it, "Error_Path", JOB_STDERR);
    put_hosts(&it);
    pbs_put_instant(record, "Execution_Time", request->begin_ms);
    pbs_put(record, "Hold_Types", "%s", hold_types(job));
    put_kept(&it, "Join_Path",
             it.batch->dialect == DIALECT__SLURM && !*it.batch->error ? "oe" : "n");
    put_kept(&it, "Keep_Files", "n");
    put_mail(&it);
    pbs_put_instant(record, "mtime", GREATER(job->submit_ms, GREATER(job->start_ms, job->end_ms)));
    put_path(&it, "Output_Path", JOB_STDOUT);
    pbs_put_number(record, "Priority", -(int64_t)request->nice);
    pbs_put_instant(record, "qtime", job->submit_ms);
    pbs_put(record, "Rerunable", "%s", truth(!request->no_requeue));
    put_resources(&it);
    put_submission(&it);
    put_array(&it);
    put_course(&it);
    pbs_add_comment(&text, row);
    pbs_put_buf(record, "comment", &text);
}
