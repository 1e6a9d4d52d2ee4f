/* records_job.c - the record of scontrol show job. */
#include <inttypes.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "dialect/dialect.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/mail.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/records.h"
#include "model/chunks.h"
#include "model/components.h"

static void add_instant(struct buf *draft, const char *key, int64_t instant_ms, const char *unset)
{
    buf_add_text(draft, key);
    slurm_format_instant(draft, instant_ms, unset);
}

static void add_identity(struct buf *draft, const Job *job)
{
    const Owner *owner = job->owner;
    buf_printf(draft, "JobId=%" PRIu64, job->id);
    if (job->component)
        buf_printf(draft, " HetJobId=%" PRIu64 " HetJobOffset=%u", component_record_id(job),
                   job->component->position);
    if (job->array) {
        buf_printf(draft, " ArrayJobId=%" PRIu64 " ArrayTaskId=", job->array->id);
        slurm_format_tasks(draft, job);
        if (job->array->throttle)
            buf_printf(draft, " ArrayTaskThrottle=%" PRIu32, job->array->throttle);
    }
    slurm_draft_line(draft, " JobName=%s", job->request->name);
    if (job->component) {
        buf_add_text(draft, "HetJobIdSet=");
        slurm_format_component_ids(draft, job);
        slurm_draft_end_line(draft);
    }
    slurm_draft_line(draft, "UserId=%s(%" PRIu32 ") GroupId=%s(%" PRIu32 ") MCS_label=N/A",
                     owner->user_name, owner->uid, owner->group_name, owner->gid);
    buf_printf(draft, "Priority=%" PRIu32 " Nice=%" PRId32 " Account=%s QOS=%s", job->priority,
               job->request->nice, slurm_or_null(job->request->account),
               slurm_or_null(job->request->qos));
    slurm_draft_line(draft, "%s%s", *job->request->wckey ? " WCKey=" : "", job->request->wckey);
}

static void add_state(struct buf *draft, const Job *job, bool details)
{
    AUTO_BUF struct buf unmet = {0};
    slurm_format_unmet_dependencies(&unmet, job->dependencies);
    slurm_draft_line(draft, "JobState=%s Reason=%s Dependency=%s", slurm_state_name(job->state),
                     slurm_reason_name(job->reason), slurm_or_null(buf_text(&unmet)));
    if (*job->explanation)
        slurm_draft_line(draft, "Explanation=%s", job->explanation);
    buf_printf(draft, "Requeue=%d Restarts=%" PRIu32 " BatchFlag=%d Reboot=0 ExitCode=",
               !job->request->no_requeue && !job->request->interactive, job->attempt,
               !job->request->interactive);
    slurm_format_exit_code(draft, job);
    slurm_draft_end_line(draft);
    if (details)
        slurm_draft_line(draft, "DerivedExitCode=%u:%u", job->worst_step_status,
                         job->worst_step_signal);
}

static void add_times(struct buf *draft, const Job *job, int64_t now_ms)
{
    int64_t run_s = job_run_ms(job, now_ms) / 1000;
    buf_add_text(draft, "RunTime=");
    duration_format_full(draft, run_s);
    buf_add_text(draft, " TimeLimit=");
    slurm_format_limit_full(draft, job->request->time_limit_s);
    buf_add_text(draft, job->request->least_time_s ? " TimeMin=" : " TimeMin=N/A");
    if (job->request->least_time_s)
        duration_format_full(draft, job->request->least_time_s);
    slurm_draft_end_line(draft);

    bool waits = job->state == JOB_STATE__PENDING;
    int64_t begin_ms = GREATER(job->request->begin_ms, job->not_before_ms);
    int64_t deferred_ms = waits && begin_ms > now_ms ? begin_ms : 0;
    int64_t eligible_ms = deferred_ms ? deferred_ms : job->eligible_ms;
    add_instant(draft, "SubmitTime=", job->submit_ms, "Unknown");
    add_instant(draft, " EligibleTime=", eligible_ms, "Unknown");
    slurm_draft_end_line(draft);
    add_instant(draft, "AccrueTime=", eligible_ms, "Unknown");
    slurm_draft_end_line(draft);
    int64_t expected_ms = job->expected_start_ms;
    add_instant(draft, "StartTime=", waits ? GREATER(expected_ms, deferred_ms) : job->start_ms,
                "Unknown");
    int64_t limit_s = job->request->time_limit_s;
    int64_t end_ms = expected_ms && limit_s != TIME_UNLIMITED ? expected_ms + limit_s * 1000
                                                              : job_expected_end_ms(job, now_ms);
    add_instant(draft, " EndTime=", end_ms, "Unknown");
    add_instant(draft, " Deadline=", job->request->deadline_ms, "N/A");
    slurm_draft_end_line(draft);
    add_instant(draft, "SuspendTime=", job->suspend_ms, "None");
    slurm_draft_line(draft, " SecsPreSuspend=%" PRId64 " LastSchedEval=Unknown Scheduler=Main",
                     job->state == JOB_STATE__SUSPENDED ? run_s : 0);
    const Preemption *preemption = job->preemption ? job->preemption : job->last_preemption;
    if (!preemption)
        return;
    add_instant(draft, "PreemptTime=", preemption->notice_ms, "None");
    slurm_draft_line(draft, " PreemptedBy=%" PRIu64 " Preemptions=%u", preemption->for_job,
                     job->preemptions + (job->preemption && job->preemption->carried_out));
}

static void add_place(struct buf *draft, const Job *job)
{
    const Resources *resources = job->request->resources;
    const Batch *batch = job->request->batch;
    buf_add_text(draft, "Partition=");
    slurm_format_partitions(draft, job);
    slurm_draft_line(draft, " AllocNode:Sid=%s:N/A",
                     slurm_or_null(batch ? batch->submit_host : ""));
    slurm_draft_line(draft, "ReqNodeList=%s ExcNodeList=%s",
                     slurm_or_null(resources->required_nodes),
                     slurm_or_null(resources->excluded_nodes));
    buf_add_text(draft, "NodeList=");
    placement_format_nodes(draft, job->placement);
    if (job->expected_placement) {
        buf_add_text(draft, " SchedNodeList=");
        placement_format_nodes(draft, job->expected_placement);
    }
    slurm_draft_end_line(draft);
    if (job->placement && job->placement->n_shares > 0)
        slurm_draft_line(draft, "BatchHost=%s", job->placement->shares[0]->node);
}

static void add_count(struct buf *draft, const char *before, uint32_t count)
{
    buf_add_text(draft, before);
    slurm_format_count(draft, count, "*");
}

static void add_size(struct buf *draft, const Job *job, const Chunk *chunk)
{
    struct job_size size = job_size(job);
    buf_printf(draft, "NumNodes=%" PRIu64, size.nodes);
    if (!job->placement && chunk->max_nodes)
        buf_printf(draft, "-%" PRIu32, chunk->max_nodes);
    buf_printf(draft, " NumCPUs=%" PRIu64 " NumTasks=%" PRIu64 " CPUs/Task=%" PRIu32, size.cpus,
               job_crowd(job) ? job_crowd(job) : size.tasks, GREATER(chunk->cpus_per_task, 1));
    add_count(draft, " ReqB:S:C:T=0:0:", chunk->cores_per_socket);
    add_count(draft, ":", chunk->one_thread_per_core);
    slurm_draft_end_line(draft);
    buf_add_text(draft, "TRES=");
    slurm_format_job_tres(draft, size, job->request->resources, job->placement, SLURM_TRES_QUEUE,
                          SLURM_BEST_UNIT);
    slurm_draft_end_line(draft);
    add_count(draft, "Socks/Node=", chunk->sockets_per_node);
    buf_printf(draft, " NtasksPerN:B:S:C=%" PRIu32, chunk->tasks_per_node);
    add_count(draft, ":0:", chunk->tasks_per_socket);
    add_count(draft, ":", chunk->tasks_per_core);
    slurm_draft_line(draft, " CoreSpec=*");
}

static void add_shares(struct buf *draft, const Job *job)
{
    const Placement *placement = job->placement;
    uint64_t gpus = job_size(job).gpus;
    if (gpus)
        slurm_draft_line(draft, "JOB_GRES=" GRES_GPU ":%" PRIu64, gpus);
    else
        slurm_draft_line(draft, "JOB_GRES=(null)");
    for (size_t i = 0; i < placement->n_shares; i++) {
        const Share *share = placement->shares[i];
        buf_printf(draft, "  Nodes=%s CPU_IDs=N/A Mem=%" PRIu64 " GRES=", share->node,
                   share->memory_mib);
        slurm_format_share_gres(draft, share);
        slurm_draft_end_line(draft);
    }
}

/* A job that asked for no memory shows what it was given, once that is known. */
static void add_memory(struct buf *draft, const Job *job, const Chunk *chunk)
{
    struct job_size size = job_size(job);
    bool by_default = chunk->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT;
    bool per_cpu = by_default || chunk->memory_basis == MEMORY_BASIS__PER_CPU;
    uint64_t mib = by_default ? size.memory_mib / GREATER(size.cpus, 1) : chunk->memory_mib;
    buf_add_text(draft, per_cpu ? " MinMemoryCPU=" : " MinMemoryNode=");
    slurm_format_memory(draft, gpus_memory_mib(chunk) ? 0 : mib << 10, SLURM_BEST_UNIT);
}

static void add_needs(struct buf *draft, const Job *job, const Chunk *chunk)
{
    uint64_t cpus = (uint64_t)GREATER(chunk->cpus_per_task, 1) * GREATER(chunk->tasks_per_node, 1);
    buf_printf(draft, "MinCPUsNode=%" PRIu64, GREATER(cpus, chunk->min_cpus_per_node));
    add_memory(draft, job, chunk);
    buf_add_text(draft, " MinTmpDiskNode=");
    slurm_format_memory(draft, chunk->tmp_mib << 10, SLURM_BEST_UNIT);
    slurm_draft_end_line(draft);
    slurm_draft_line(draft, "Features=%s DelayBoot=00:00:00", slurm_or_null(chunk->constraint));
    if (*chunk->prefer)
        slurm_draft_line(draft, "Prefer=%s", chunk->prefer);
    const Resources *resources = job->request->resources;
    if (resources->n_used_filesystems > 0) {
        buf_add_text(draft, "Filesystems=");
        strings_join(draft, resources->used_filesystems, resources->n_used_filesystems, ",");
        slurm_draft_end_line(draft);
    }
    if (*resources->reservation)
        slurm_draft_line(draft, "Reservation=%s", resources->reservation);
    buf_printf(draft,
               "OverSubscribe=%s Contiguous=%d Licenses=", resources->exclusive ? "NO" : "OK",
               resources->contiguous);
    slurm_draft_line(draft, "%s Network=(null)",
                     slurm_format_licences(draft, resources) ? "" : "(null)");
}

static void add_switches(struct buf *draft, const Resources *resources)
{
    if (!resources->most_islands)
        return;
    buf_printf(draft, "Switches=%u@", resources->most_islands);
    duration_format_full(draft, GREATER(resources->island_wait_s, 0));
    slurm_draft_end_line(draft);
}

static void add_gpus(struct buf *draft, const Chunk *chunk)
{
    static const struct {
        const char *key;
        GresBasis basis;
    } lines[] = {{"TresPerJob", GRES_BASIS__IN_ALL},
                 {"TresPerNode", GRES_BASIS__ON_EACH_NODE},
                 {"TresPerTask", GRES_BASIS__FOR_EACH_TASK}};
    if (chunk->cpus_per_gpu)
        slurm_draft_line(draft, "CpusPerTres=gres:" GRES_GPU ":%" PRIu32, chunk->cpus_per_gpu);
    if (gpus_memory_mib(chunk))
        slurm_draft_line(draft, "MemPerTres=gres:" GRES_GPU ":%" PRIu64, chunk->memory_mib);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        AUTO_BUF struct buf value = {0};
        if (slurm_format_gres(&value, chunk, lines[i].basis))
            slurm_draft_line(draft, "%s=%s", lines[i].key, value.data);
    }
}

static void add_mail(struct buf *draft, const Job *job)
{
    const JobRequest *request = job->request;
    if (!request->mail_events)
        return;
    buf_printf(draft, "MailUser=%s MailType=",
               *request->mail_to ? request->mail_to : job->owner->user_name);
    slurm_format_mail_events(draft, request->mail_events);
    slurm_draft_end_line(draft);
}

static void add_path(struct buf *draft, const char *key, const Job *job, enum job_stream stream)
{
    buf_add_text(draft, key);
    dialect_stream_path(draft, job, stream);
    slurm_draft_end_line(draft);
}

static void add_script(struct buf *draft, const Job *job)
{
    const Batch *batch = job->request->batch;
    slurm_draft_line(draft, "Command=%s", slurm_or_null(batch ? batch->command : ""));
    slurm_draft_line(draft, "WorkDir=%s", slurm_or_null(batch ? batch->work_folder : ""));
    if (*job->request->comment)
        slurm_draft_line(draft, "Comment=%s ", job->request->comment);
    if (*job->request->extra)
        slurm_draft_line(draft, "Extra=%s ", job->request->extra);
    if (batch && *batch->container_image)
        slurm_draft_line(draft, "Container=%s", batch->container_image);
    if (job->request->interactive)
        return;
    add_path(draft, "StdErr=", job, JOB_STDERR);
    add_path(draft, "StdIn=", job, JOB_STDIN);
    add_path(draft, "StdOut=", job, JOB_STDOUT);
}

void slurm_add_job_record(struct buf *out, const Job *job, int64_t now_ms,
                          struct slurm_record_style style)
{
    AUTO_BUF struct buf draft = {0};
    const Chunk *chunk = job->request->resources->chunks[0];
    add_identity(&draft, job);
    add_state(&draft, job, style.details);
    add_times(&draft, job, now_ms);
    add_place(&draft, job);
    add_size(&draft, job, chunk);
    if (style.details && job->placement)
        add_shares(&draft, job);
    Chunk first = resources_chunk(job->request->resources, 0);
    add_needs(&draft, job, &first);
    add_script(&draft, job);
    add_switches(&draft, job->request->resources);
    slurm_draft_line(&draft, "Power=");
    add_gpus(&draft, chunk);
    add_mail(&draft, job);
    slurm_draft_end_line(&draft); /* Slurm's record ends with an empty line */
    slurm_add_record(out, &draft, style);
}
