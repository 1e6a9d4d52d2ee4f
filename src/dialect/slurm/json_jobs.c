/* json_jobs.c - the keys of a job in the JSON of squeue and of sacct. */
#include <inttypes.h>

#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/json_keys.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/queue_fields.h"
#include "model/components.h"
#include "model/job_number.h"
#include "sheet/unicode.h"

#define JOB job_of(row)
#define CHUNK (JOB->request->resources->chunks[0])
#define STEP (as_row(row)->step)

static bool is_one_task(const void *row)
{
    return JOB->array && (as_row(row)->one_task || !slurm_is_folded(JOB));
}

COUNT(array_id, JOB->array ? JOB->array->id : 0)
COUNT(throttle, JOB->array ? JOB->array->throttle : 0)
COUNT_IF(task_id, is_one_task(row), as_row(row)->one_task ? as_row(row)->task : job_first_task(JOB))
COUNT_IF(memory_per_node, CHUNK->memory_basis == MEMORY_BASIS__PER_NODE, CHUNK->memory_mib)
COUNT_IF(memory_per_cpu, CHUNK->memory_basis == MEMORY_BASIS__PER_CPU, CHUNK->memory_mib)
COUNT(memory, job_size(JOB).memory_mib)
COUNT(tmp_per_node, CHUNK->tmp_mib)
COUNT(suspend_time, JOB->suspend_ms / 1000)
COUNT(suspended_s, STEP ? 0 : JOB->suspended_for_ms / 1000)
COUNT_IF(limit_minutes, JOB->request->time_limit_s != TIME_UNLIMITED,
         (JOB->request->time_limit_s + 59) / 60)
COUNT_IF(billing, JOB->placement, JOB->billing ? JOB->billing->rate : (double)job_size(JOB).cpus)
COUNT(job_id, JOB->id)
COUNT_IF(sockets, CHUNK->sockets_per_node, CHUNK->sockets_per_node)
COUNT_IF(cores, CHUNK->cores_per_socket, CHUNK->cores_per_socket)
COUNT_IF(threads, CHUNK->one_thread_per_core, 1)
COUNT_IF(socket_tasks, CHUNK->tasks_per_socket, CHUNK->tasks_per_socket)
COUNT_IF(core_tasks, CHUNK->tasks_per_core, CHUNK->tasks_per_core)
COUNT(least_minutes, (JOB->request->least_time_s + 59) / 60)
COUNT(preempt_time, JOB->preemption ? JOB->preemption->notice_ms / 1000 : 0)
COUNT(leader, JOB->component ? component_record_id(JOB) : 0)
COUNT_IF(component, JOB->component, JOB->component->position)

static void add_name(struct buf *out, const void *row)
{
    unicode_add_json(out, STEP ? STEP->name : JOB->request->name);
}

static void add_explanation(struct buf *out, const void *row)
{
    unicode_add_json(out, JOB->explanation);
}

static void add_batch_host(struct buf *out, const void *row)
{
    unicode_add_json(out, JOB->placement ? JOB->placement->shares[0]->node : "");
}

static void add_sharing(struct buf *out, const void *row)
{
    buf_add_text(out, JOB->request->resources->exclusive ? "\"none\"" : "null");
}

static void add_tasks(struct buf *out, const void *row)
{
    buf_add_char(out, '"');
    if (JOB->array && !is_one_task(row))
        buf_add_text(out, JOB->array->tasks);
    if (JOB->array && !is_one_task(row) && JOB->array->throttle)
        buf_printf(out, "%%%u", JOB->array->throttle);
    buf_add_char(out, '"');
}

static void add_tres(struct buf *out, const Job *job, struct job_size size,
                     const Placement *placement)
{
    AUTO_BUF struct buf text = {0};
    slurm_format_job_tres(&text, size, job->request->resources, placement, SLURM_TRES_QUEUE,
                          SLURM_BEST_UNIT);
    unicode_add_json(out, buf_text(&text));
}

static void add_requested(struct buf *out, const void *row)
{
    add_tres(out, JOB, job_requested_size(JOB->request->resources), NULL);
}

static void add_allocated(struct buf *out, const void *row)
{
    if (JOB->placement)
        add_tres(out, JOB, job_size(JOB), JOB->placement);
    else
        buf_add_text(out, "\"\"");
}

static void add_gres_detail(struct buf *out, const void *row)
{
    size_t count = JOB->placement && job_size(JOB).gpus ? JOB->placement->n_shares : 0;
    buf_add_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        AUTO_BUF struct buf text = {0};
        slurm_format_share_gres(&text, JOB->placement->shares[i]);
        buf_add_text(out, i ? ", " : "");
        unicode_add_json(out, buf_text(&text));
    }
    buf_add_char(out, ']');
}

/* Here, and below, the names of nodes need no escapes. */
static void add_resources(struct buf *out, const void *row)
{
    const Placement *placement = JOB->placement;
    if (!placement) {
        buf_add_text(out, "{}");
        return;
    }
    buf_add_text(out, "{\"nodes\": \"");
    placement_format_nodes(out, placement);
    buf_printf(out,
               "\", \"allocated_cpus\": %" PRIu64
               ", \"allocated_hosts\": %zu, \"allocated_nodes\": [",
               job_size(JOB).cpus, placement->n_shares);
    for (size_t i = 0; i < placement->n_shares; i++) {
        const Share *share = placement->shares[i];
        buf_printf(out,
                   "%s{\"nodename\": \"%s\", \"cpus_used\": %u, \"memory_allocated\": %" PRIu64 "}",
                   i ? ", " : "", share->node, share->cpus, share->memory_mib);
    }
    buf_add_text(out, "]}");
}

static void add_step_nodes(struct buf *out, const void *row)
{
    buf_add_char(out, '[');
    for (size_t i = 0; i < STEP->size.nodes; i++)
        buf_printf(out, "%s\"%s\"", i ? ", " : "",
                   STEP->record ? STEP->record->shares[i]->node : JOB->placement->shares[0]->node);
    buf_add_char(out, ']');
}

static void add_step_id(struct buf *out, const void *row)
{
    buf_printf(out, STEP->record ? "%s" : "\"%s\"", STEP->id);
}

static void add_state(struct buf *out, const void *row)
{
    JobState state = STEP ? STEP->state : JOB->state;
    unicode_add_json(out,
                     slurm_state_name(state == JOB_STATE__COMPLETING ? JOB_STATE__RUNNING : state));
}

/* Slurm counts this memory in bytes. */
static void add_peak(struct buf *out, const void *row)
{
    if (STEP->outcome)
        buf_printf(out, "[{\"type\": \"mem\", \"name\": null, \"id\": 2, \"count\": %" PRIu64 "}]",
                   STEP->outcome->peak_memory_kib << 10);
    else
        buf_add_text(out, "[]");
}

static const struct slurm_json_key queue_keys[] = {
    FROM("account", TEXT, "Account"),
    FROM("accrue_time", INSTANT, "AccrueTime"),
    OWN("array_job_id", array_id),
    OWN("array_task_id", task_id),
    OWN("array_max_tasks", throttle),
    OWN("array_task_string", add_tasks),
    FROM("batch_flag", FLAG, "BatchFlag"),
    OWN("batch_host", add_batch_host),
    FROM("cluster", TEXT, "Cluster"),
    FROM("command", TEXT, "Command"),
    FROM("comment", TEXT, "Comment"),
    FROM("container", TEXT, "Container"),
    FROM("contiguous", FLAG, "Contiguous"),
    FROM("cpus_per_task", NUMBER, "cpus-per-task"),
    FROM("cpus_per_tres", TEXT, "cpus-per-tres"),
    FROM("deadline", INSTANT, "Deadline"),
    FROM("dependency", TEXT, "Dependency"),
    FROM("derived_exit_code", NUMBER, "DerivedEC"),
    FROM("eligible_time", INSTANT, "EligibleTime"),
    FROM("end_time", INSTANT, "EndTime"),
    FROM("excluded_nodes", TEXT, "ExcNodes"),
    FROM("exit_code", NUMBER, "exit_code"),
    FROM("features", TEXT, "Feature"),
    OWN("gres_detail", add_gres_detail),
    FROM("group_id", NUMBER, "GroupID"),
    FROM("group_name", TEXT, "GroupName"),
    FROM("job_id", NUMBER, "JobID"),
    OWN("job_resources", add_resources),
    FROM("job_state", TEXT, "State"),
    FROM("licenses", TEXT, "Licenses"),
    FROM("max_cpus", NUMBER, "MaxCPUs"),
    FROM("max_nodes", NUMBER, "MaxNodes"),
    FROM("memory_per_tres", TEXT, "mem-per-tres"),
    OWN("name", add_name),
    FROM("nodes", TEXT, "NodeList"),
    FROM("nice", NUMBER, "Nice"),
    FROM("tasks_per_node", NUMBER, "NTPerNode"),
    FROM("cpus", NUMBER, "NumCPUs"),
    FROM("node_count", NUMBER, "NumNodes"),
    FROM("tasks", NUMBER, "NumTasks"),
    FROM("het_job_id", NUMBER, "HetJobID"),
    FROM("het_job_id_set", TEXT, "HetJobIDSet"),
    FROM("het_job_offset", NUMBER, "HetJobOffset"),
    FROM("partition", TEXT, "Partition"),
    FROM("prefer", TEXT, "Prefer"),
    OWN("memory_per_node", memory_per_node),
    OWN("memory_per_cpu", memory_per_cpu),
    FROM("minimum_cpus_per_node", NUMBER, "MinCpus"),
    OWN("minimum_tmp_disk_per_node", tmp_per_node),
    FROM("priority", NUMBER, "PriorityLong"),
    FROM("qos", TEXT, "QOS"),
    FROM("required_nodes", TEXT, "ReqNodes"),
    FROM("requeue", FLAG, "Requeue"),
    FROM("restart_cnt", NUMBER, "RestartCnt"),
    FROM("resv_name", TEXT, "Reservation"),
    FROM("start_time", INSTANT, "StartTime"),
    OWN("state_description", add_explanation),
    FROM("state_reason", TEXT, "Reason"),
    FROM("standard_error", TEXT, "StdErr"),
    FROM("standard_input", TEXT, "StdIn"),
    FROM("standard_output", TEXT, "StdOut"),
    FROM("submit_time", INSTANT, "SubmitTime"),
    OWN("suspend_time", suspend_time),
    OWN("time_limit", limit_minutes),
    FROM("tres_per_job", TEXT, "tres-per-job"),
    FROM("tres_per_node", TEXT, "tres-per-node"),
    FROM("tres_per_task", TEXT, "tres-per-task"),
    OWN("tres_req_str", add_requested),
    OWN("tres_alloc_str", add_allocated),
    FROM("user_id", NUMBER, "UserID"),
    FROM("user_name", TEXT, "UserName"),
    FROM("wckey", TEXT, "WCKey"),
    FROM("current_working_directory", TEXT, "WorkDir"),
    OWN("billable_tres", billing),
    OWN("shared", add_sharing),
    OWN("time_minimum", least_minutes),
    OWN("preempt_time", preempt_time),
    OWN("threads_per_core", threads),
    OWN("sockets_per_node", sockets),
    OWN("tasks_per_socket", socket_tasks),
    OWN("tasks_per_core", core_tasks),
    OWN("cores_per_socket", cores),

    /* What Slurm gives for a job that does without these features. */
    NO_TEXT("admin_comment"),
    NO_TEXT("batch_features"),
    NO_TEXT("burst_buffer"),
    NO_TEXT("burst_buffer_state"),
    NO_TEXT("cluster_features"),
    NO_TEXT("federation_origin"),
    NO_TEXT("federation_siblings_active"),
    NO_TEXT("federation_siblings_viable"),
    NO_TEXT("mcs_label"),
    NO_TEXT("system_comment"),
    NO_TEXT("tres_bind"),
    NO_TEXT("tres_freq"),
    NO_TEXT("tres_per_socket"),
    ALWAYS("core_spec", "null"),
    ALWAYS("thread_spec", "null"),
    ALWAYS("cpu_frequency_minimum", "null"),
    ALWAYS("cpu_frequency_maximum", "null"),
    ALWAYS("cpu_frequency_governor", "null"),
    ALWAYS("profile", "null"),
    ALWAYS("association_id", "0"),
    ALWAYS("delay_boot", "0"),
    ALWAYS("last_sched_evaluation", "0"),
    ALWAYS("tasks_per_board", "0"),
    ALWAYS("pre_sus_time", "0"),
    ALWAYS("resize_time", "0"),
    ALWAYS("sockets_per_board", "0"),
    ALWAYS("flags", "[]"),
    ALWAYS("show_flags", "[]"),
    ALWAYS("reboot", "false"),
};

#define CPU_TIMES \
    FROM("system", CPU_TIME, "SystemCPU"), FROM("total", CPU_TIME, "TotalCPU"), \
        FROM("user", CPU_TIME, "UserCPU")
#define TIMES \
    FROM("elapsed", NUMBER, "ElapsedRaw"), FROM("start", INSTANT, "Start"), \
        FROM("end", INSTANT, "End"), OWN("suspended", suspended_s), CPU_TIMES

static const struct slurm_json_key history_keys[] = {
    FROM("account", TEXT_OR_NULL, "Account"),
    OBJECT("comment", ALWAYS("administrator", "null"), FROM("job", TEXT_OR_NULL, "Comment"),
           ALWAYS("system", "null")),
    FROM("allocation_nodes", NUMBER, "AllocNodes"),
    OBJECT("array", OWN("job_id", array_id),
           OBJECT("limits", OBJECT("max", OBJECT("running", OWN("tasks", throttle)))),
           OWN("task", add_tasks), OWN("task_id", task_id)),
    OBJECT("association", FROM("account", TEXT_OR_NULL, "Account"),
           FROM("cluster", TEXT, "Cluster"), ALWAYS("partition", "null"),
           FROM("user", TEXT, "User")),
    FROM("cluster", TEXT, "Cluster"),
    FROM("constraints", TEXT, "Constraints"),
    FROM("container", TEXT_OR_NULL, "Container"),
    FROM("derived_exit_code", EXIT_CODE, "DerivedExitCode"),
    OBJECT("time", TIMES, FROM("eligible", INSTANT, "Eligible"),
           FROM("submission", INSTANT, "Submit"), OWN("limit", limit_minutes)),
    FROM("exit_code", EXIT_CODE, "ExitCode"),
    ALWAYS("flags", "[]"),
    FROM("group", TEXT, "Group"),
    OBJECT("het", OWN("job_id", leader), OWN("job_offset", component)),
    OWN("job_id", job_id),
    OWN("name", add_name),
    OBJECT("mcs", NO_TEXT("label")),
    FROM("nodes", TEXT, "NodeList"),
    FROM("partition", TEXT, "Partition"),
    FROM("priority", NUMBER, "Priority"),
    FROM("qos", TEXT, "QOS"),
    OBJECT("required", FROM("CPUs", NUMBER, "ReqCPUS"), OWN("memory", memory)),
    ALWAYS("kill_request_user", "null"),
    OBJECT("reservation", ALWAYS("id", "0"), FROM("name", TEXT, "Reservation")),
    OBJECT("state", OWN("current", add_state), FROM("reason", TEXT, "Reason")),
    OBJECT("tres", FROM("allocated", TRES, "AllocTRES"), FROM("requested", TRES, "ReqTRES")),
    FROM("user", TEXT, "User"),
    OBJECT("wckey", FROM("wckey", TEXT, "WCKey"), ALWAYS("flags", "[]")),
    FROM("working_directory", TEXT, "WorkDir"),
};

#define UNMEASURED ALWAYS("min", "[]"), ALWAYS("average", "[]"), ALWAYS("total", "[]")

static const struct slurm_json_key step_keys[] = {
    OBJECT("nodes", OWN("list", add_step_nodes), FROM("count", NUMBER, "NNodes"),
           FROM("range", TEXT, "NodeList")),
    OBJECT("tres", OBJECT("requested", OWN("max", add_peak), UNMEASURED),
           OBJECT("consumed", ALWAYS("max", "[]"), UNMEASURED),
           FROM("allocated", TRES, "AllocTRES")),
    OBJECT("time", TIMES),
    FROM("exit_code", EXIT_CODE, "ExitCode"),
    OBJECT("tasks", FROM("count", NUMBER, "NTasks")),
    ALWAYS("pid", "null"),
    OBJECT("CPU", OBJECT("requested_frequency", ALWAYS("min", "null"), ALWAYS("max", "null")),
           ALWAYS("governor", "[]")),
    ALWAYS("kill_request_user", "null"),
    OWN("state", add_state),
    OBJECT("statistics", OBJECT("CPU", ALWAYS("actual_frequency", "0")),
           OBJECT("energy", ALWAYS("consumed", "0"))),
    OBJECT("step", OWN("job_id", job_id), OBJECT("het", OWN("component", component)),
           OWN("id", add_step_id), OWN("name", add_name)),
    OBJECT("task", FROM("distribution", TEXT, "Layout")),
};

const struct slurm_json_shape slurm_queue_json = {queue_keys, COUNT_OF(queue_keys),
                                                  &slurm_queue_job_fields};
const struct slurm_json_shape slurm_history_json = {history_keys, COUNT_OF(history_keys),
                                                    &slurm_history_fields};
const struct slurm_json_shape slurm_history_step_json = {step_keys, COUNT_OF(step_keys),
                                                         &slurm_history_fields};
