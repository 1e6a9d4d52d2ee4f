#include "dialect/slurm/queue_fields.h"

#include "base/duration.h"
#include "base/number.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/chunks.h"
#include "model/job_number.h"
#include "model/step.h"

/* Slurm has two words for an absent value, and tools expect the right one for each field. */
#define NIL "(null)"
#define NOT_APPLICABLE "N/A"

/* Where "never" and "no limit" sort. */
#define LAST INT64_MAX

static const Chunk *chunk_of(const void *row)
{
    return job_of(row)->request->resources->chunks[0];
}

static void format_instant(struct buf *out, int64_t instant_ms)
{
    slurm_format_instant(out, instant_ms == LAST ? 0 : instant_ms, NOT_APPLICABLE);
}

static void format_limit(struct buf *out, int64_t seconds)
{
    slurm_format_limit_short(out, seconds == LAST ? TIME_UNLIMITED : seconds);
}

static int64_t array_id(const void *row)
{
    return (int64_t)job_number(job_of(row));
}

static int64_t task_number(const void *row)
{
    return as_row(row)->one_task ? as_row(row)->task : job_first_task(job_of(row));
}

static void print_tasks(struct buf *out, const void *row)
{
    if (as_row(row)->one_task)
        number_format(out, as_row(row)->task, 0);
    else if (job_of(row)->array)
        slurm_format_tasks(out, job_of(row));
    else
        buf_add_text(out, NOT_APPLICABLE);
}

static void print_state(struct buf *out, const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    buf_add_text(out, slurm_state_name(step ? step->state : job_of(row)->state));
}

static void print_short_state(struct buf *out, const void *row)
{
    buf_add_text(out, slurm_state_short_name(job_of(row)->state));
}

static void print_preempt_time(struct buf *out, const void *row)
{
    format_instant(out, job_of(row)->preemption ? job_of(row)->preemption->notice_ms : 0);
}

static void print_reason(struct buf *out, const void *row)
{
    buf_add_text(out, slurm_reason_name(job_of(row)->reason));
}

static void print_nodes_or_reason(struct buf *out, const void *row)
{
    JobState state = job_of(row)->state;
    if (state != JOB_STATE__PENDING && state != JOB_STATE__FAILED && state != JOB_STATE__TIMEOUT &&
        state != JOB_STATE__DEADLINE && state != JOB_STATE__OUT_OF_MEMORY) {
        slurm_print_nodes(out, row);
        return;
    }
    buf_add_char(out, '(');
    print_reason(out, row);
    buf_add_char(out, ')');
}

static void print_dependencies(struct buf *out, const void *row)
{
    size_t before = out->len;
    slurm_format_unmet_dependencies(out, job_of(row)->dependencies);
    if (out->len == before)
        buf_add_text(out, NIL);
}

static void print_priority_fraction(struct buf *out, const void *row)
{
    buf_printf(out, "%.14f", job_of(row)->priority / (double)UINT32_MAX);
}

static int64_t may_requeue(const void *row)
{
    return !job_of(row)->request->no_requeue && !job_of(row)->request->interactive;
}

static int64_t has_script(const void *row)
{
    return !job_of(row)->request->interactive;
}

static int64_t worst_step_status(const void *row)
{
    return (int64_t)step_wait_status(job_of(row)->worst_step_status,
                                     job_of(row)->worst_step_signal);
}

static void print_step_limit(struct buf *out, const void *row)
{
    slurm_format_limit_short(out, slurm_step_limit_s(as_row(row)->step));
}

/* In the form that wait(2) gives. */
static int64_t wait_status(const void *row)
{
    const Outcome *outcome = job_of(row)->outcome;
    if (!outcome)
        return (int64_t)(job_of(row)->state == JOB_STATE__FAILED) << 8;
    return (int64_t)step_wait_status(outcome->exit_status, outcome->signal);
}

static int64_t submit_ms(const void *row)
{
    return job_of(row)->submit_ms;
}

static int64_t eligible_ms(const void *row)
{
    return slurm_eligible_ms(job_of(row));
}

static int64_t deadline_ms(const void *row)
{
    return job_of(row)->request->deadline_ms;
}

static int64_t start_ms(const void *row)
{
    const Job *job = job_of(row);
    if (as_row(row)->step)
        return as_row(row)->step->start_ms;
    if (job->state != JOB_STATE__PENDING)
        return job->start_ms ? job->start_ms : job->end_ms;
    if (job->expected_start_ms)
        return job->expected_start_ms;
    int64_t begin_ms = GREATER(job->request->begin_ms, job->not_before_ms);
    return begin_ms > as_row(row)->view->now_ms ? begin_ms : LAST;
}

static void print_expected_nodes(struct buf *out, const void *row)
{
    if (job_of(row)->expected_placement)
        placement_format_nodes(out, job_of(row)->expected_placement);
    else
        buf_add_text(out, NIL);
}

static int64_t limit_s(const void *row)
{
    int64_t limit = job_of(row)->request->time_limit_s;
    return limit == TIME_UNLIMITED ? LAST : limit;
}

static int64_t end_ms(const void *row)
{
    int64_t expected_ms = job_expected_end_ms(job_of(row), as_row(row)->view->now_ms);
    if (expected_ms)
        return expected_ms;
    return start_ms(row) == LAST || limit_s(row) == LAST ? LAST
                                                         : start_ms(row) + limit_s(row) * 1000;
}

static void print_end(struct buf *out, const void *row)
{
    if (end_ms(row) == LAST && start_ms(row) != LAST)
        buf_add_text(out, "NONE");
    else
        format_instant(out, end_ms(row));
}

static int64_t used_s(const void *row)
{
    return slurm_row_run_s(row);
}

static int64_t left_s(const void *row)
{
    return limit_s(row) == LAST ? LAST : GREATER(limit_s(row) - used_s(row), 0);
}

static int64_t waited_s(const void *row)
{
    int64_t until_ms = LESSER(start_ms(row), as_row(row)->view->now_ms);
    return GREATER(until_ms - submit_ms(row), 0) / 1000;
}

static int64_t cpus_per_task(const void *row)
{
    return GREATER(chunk_of(row)->cpus_per_task, 1);
}

static int64_t tasks_per_node(const void *row)
{
    return chunk_of(row)->tasks_per_node;
}

static int64_t least_cpus_per_node(const void *row)
{
    int64_t for_tasks = cpus_per_task(row) * GREATER(tasks_per_node(row), 1);
    return GREATER(for_tasks, chunk_of(row)->min_cpus_per_node);
}

static int64_t most_nodes(const void *row)
{
    int64_t requested = job_of(row)->placement ? 0 : chunk_of(row)->max_nodes;
    return GREATER(slurm_node_count(row), requested);
}

/* For each node or each CPU, as it was asked for. The default is an amount for each CPU. */
static int64_t memory_mib(const void *row)
{
    if (gpus_memory_mib(chunk_of(row)))
        return 0;
    Chunk first = resources_chunk(job_of(row)->request->resources, 0);
    if (first.memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT)
        return (int64_t)first.memory_mib;
    struct job_size size = job_size(job_of(row));
    return (int64_t)(size.memory_mib / GREATER(size.cpus, 1));
}

static void print_memory(struct buf *out, const void *row)
{
    slurm_format_memory(out, (uint64_t)memory_mib(row) * 1024, slurm_row_unit(row));
}

static void print_tres(struct buf *out, const void *row)
{
    const Job *job = job_of(row);
    slurm_format_job_tres(out, job_size(job), job->request->resources, job->placement,
                          SLURM_TRES_QUEUE, SLURM_BEST_UNIT);
}

#define PRINT_OR(name, format, otherwise) \
    static void name(struct buf *out, const void *row) \
    { \
        if (!(format)) \
            buf_add_text(out, otherwise); \
    }

PRINT_OR(print_leader, slurm_format_leader(out, job_of(row)), NOT_APPLICABLE)
PRINT_OR(print_component_ids, slurm_format_component_ids(out, job_of(row)), NOT_APPLICABLE)
PRINT_OR(print_component, slurm_format_component(out, job_of(row)), NOT_APPLICABLE)
PRINT_OR(print_gres, slurm_format_gres(out, chunk_of(row), GRES_BASIS__ON_EACH_NODE),
         NOT_APPLICABLE)
PRINT_OR(print_task_gres, slurm_format_gres(out, chunk_of(row), GRES_BASIS__FOR_EACH_TASK),
         NOT_APPLICABLE)
PRINT_OR(print_job_gres, slurm_format_gres(out, chunk_of(row), GRES_BASIS__IN_ALL), NOT_APPLICABLE)
PRINT_OR(print_gpu_cpus, slurm_format_per_gpu(out, chunk_of(row)->cpus_per_gpu), NOT_APPLICABLE)
PRINT_OR(print_gpu_memory, slurm_format_per_gpu(out, gpus_memory_mib(chunk_of(row))),
         NOT_APPLICABLE)
PRINT_OR(print_licences, slurm_format_licences(out, job_of(row)->request->resources), NIL)

static void print_layout(struct buf *out, const void *row)
{
    slurm_format_count(out, chunk_of(row)->sockets_per_node, "*");
    buf_add_char(out, ':');
    slurm_format_count(out, chunk_of(row)->cores_per_socket, "*");
    buf_add_char(out, ':');
    slurm_format_count(out, (uint32_t)chunk_of(row)->one_thread_per_core, "*");
}

static void print_least_time(struct buf *out, const void *row)
{
    duration_format_short(out, job_of(row)->request->least_time_s);
}

static int64_t tmp_mib(const void *row)
{
    return (int64_t)chunk_of(row)->tmp_mib;
}

static void print_tmp(struct buf *out, const void *row)
{
    slurm_format_memory(out, chunk_of(row)->tmp_mib * 1024, slurm_row_unit(row));
}

static void print_island_wait(struct buf *out, const void *row)
{
    duration_format_short(out, GREATER(job_of(row)->request->resources->island_wait_s, 0));
}

static void print_sharing(struct buf *out, const void *row)
{
    buf_add_text(out, job_of(row)->request->resources->exclusive ? "NO" : "OK");
}

static void print_batch_host(struct buf *out, const void *row)
{
    const Placement *placement = job_of(row)->placement;
    buf_add_text(out, placement && placement->n_shares ? placement->shares[0]->node : "n/a");
}

/* Fields with a letter come first, in the order of "%all". */
static const struct slurm_field job_fields[] = {
    {"Account", 'a', "ACCOUNT", SLURM_TEXT(JobRequest, account, NIL)},
    {"tres-per-node", 'b', "TRES_PER_NODE", print_gres},
    {"MinCpus", 'c', "MIN_CPUS", .number = least_cpus_per_node},
    {"MinTmpDisk", 'd', "MIN_TMP_DISK", print_tmp, tmp_mib},
    {"EndTime", 'e', "END_TIME", print_end, end_ms, .flags = SLURM_NEEDS_ESTIMATES},
    {"Feature", 'f', "FEATURES", SLURM_TEXT(Chunk, constraint, NIL)},
    {"GroupName", 'g', "GROUP", slurm_print_group},
    {"OverSubscribe", 'h', "OVER_SUBSCRIBE", print_sharing},
    {"JobArrayID", 'i', "JOBID", slurm_print_id, slurm_id_rank},
    {"Name", 'j', "NAME", slurm_print_name},
    {"Comment", 'k', "COMMENT", SLURM_TEXT(JobRequest, comment, NIL)},
    {"TimeLimit", 'l', "TIME_LIMIT", .number = limit_s, format_limit,
     .flags = SLURM_FIELD_NEVER_CUT},
    {"MinMemory", 'm', "MIN_MEMORY", print_memory, memory_mib},
    {"ReqNodes", 'n', "REQ_NODES", SLURM_TEXT(Resources, required_nodes, "")},
    {"Command", 'o', "COMMAND", SLURM_TEXT(Batch, command, NIL), .flags = SLURM_NEEDS_BATCH},
    {"Priority", 'p', "PRIORITY", print_priority_fraction, slurm_priority},
    {"QOS", 'q', "QOS", SLURM_TEXT(JobRequest, qos, NIL)},
    {"Reason", 'r', "REASON", print_reason},
    {"SelectJobInfo", 's', ""},
    {"StateCompact", 't', "ST", print_short_state},
    {"UserName", 'u', "USER", slurm_print_user},
    {"Reservation", 'v', "RESERVATION", SLURM_TEXT(Resources, reservation, NIL)},
    {"WCKey", 'w', "WCKEY", SLURM_TEXT(JobRequest, wckey, NIL)},
    {"ExcNodes", 'x', "EXC_NODES", SLURM_TEXT(Resources, excluded_nodes, "")},
    {"Nice", 'y', "NICE", .number = slurm_nice},
    {"SCT", 'z', "S:C:T", print_layout},
    {"JobID", 'A', "JOBID", .number = slurm_raw_id},
    {"BatchHost", 'B', "EXEC_HOST", print_batch_host, .flags = SLURM_FIELD_HOSTS},
    {"NumCPUs", 'C', "CPUS", .number = slurm_cpu_count},
    {"NumNodes", 'D', "NODES", .number = slurm_node_count},
    {"Dependency", 'E', "DEPENDENCY", print_dependencies},
    {"ArrayJobID", 'F', "ARRAY_JOB_ID", .number = array_id},
    {"GroupID", 'G', "GROUP", .number = slurm_gid},
    {"Sockets", 'H', "SOCKETS_PER_NODE", SLURM_COUNT(Chunk, sockets_per_node, "*")},
    {"Cores", 'I', "CORES_PER_SOCKET", SLURM_COUNT(Chunk, cores_per_socket, "*")},
    {"Threads", 'J', "THREADS_PER_CORE", SLURM_COUNT(Chunk, one_thread_per_core, "*")},
    {"ArrayTaskID", 'K', "ARRAY_TASK_ID", print_tasks, task_number},
    {"TimeLeft", 'L', "TIME_LEFT", .number = left_s, format_limit, .flags = SLURM_FIELD_NEVER_CUT},
    {"TimeUsed", 'M', "TIME", .number = used_s, duration_format_short,
     .flags = SLURM_FIELD_NEVER_CUT},
    {"NodeList", 'N', "NODELIST", slurm_print_nodes,
     .flags = SLURM_FIELD_HOSTS | SLURM_FIELD_WHOLE_NODES},
    {"Contiguous", 'O', "CONTIGUOUS", SLURM_COUNT(Resources, contiguous, "0")},
    {"Partition", 'P', "PARTITION", slurm_print_partition},
    {"PriorityLong", 'Q', "PRIORITY", .number = slurm_priority},
    {"ReasonList", 'R', "NODELIST(REASON)", print_nodes_or_reason,
     .flags = SLURM_FIELD_WHOLE_NODES},
    {"StartTime", 'S', "START_TIME", .number = start_ms, format_instant,
     .flags = SLURM_NEEDS_ESTIMATES},
    {"State", 'T', "STATE", print_state},
    {"UserID", 'U', "UID", .number = slurm_uid},
    {"SubmitTime", 'V', "SUBMIT_TIME", .number = submit_ms, format_instant},
    {"Licenses", 'W', "LICENSES", print_licences},
    {"CoreSpec", 'X', "CORE_SPEC", .constant = NOT_APPLICABLE},
    {"SchedNodes", 'Y', "SCHEDNODES", print_expected_nodes,
     .flags = SLURM_FIELD_WHOLE_NODES | SLURM_NEEDS_ESTIMATES},
    {"WorkDir", 'Z', "WORK_DIR", SLURM_TEXT(Batch, work_folder, NIL), .flags = SLURM_NEEDS_BATCH},

    {"AccrueTime", 0, "ACCRUE_TIME", .number = eligible_ms, format_instant},
    {"AllocNodes", 0, "ALLOC_NODES", SLURM_TEXT(Batch, submit_host, NIL),
     .flags = SLURM_NEEDS_BATCH},
    {"BatchFlag", 0, "BATCH_FLAG", .number = has_script},
    {"Cluster", 0, "CLUSTER", slurm_print_cluster, .flags = SLURM_NEEDS_CLUSTER},
    {"cpus-per-task", 0, "CPUS_PER_TASK", .number = cpus_per_task},
    {"Deadline", 0, "DEADLINE", .number = deadline_ms, format_instant},
    {"DerivedEC", 0, "DERIVED_EC", .number = worst_step_status},
    {"EligibleTime", 0, "ELIGIBLE_TIME", .number = eligible_ms, format_instant},
    {"exit_code", 0, "EXIT_CODE", .number = wait_status},
    {"Gres", 0, "TRES_PER_NODE", print_gres},
    {"MaxCPUs", 0, "MAX_CPUS", .number = slurm_cpu_count},
    {"MaxNodes", 0, "MAX_NODES", .number = most_nodes},
    {"NTPerNode", 0, "NTASKS_PER_NODE", .number = tasks_per_node},
    {"NumTasks", 0, "TASKS", .number = slurm_task_count},
    {"PendingTime", 0, "PENDING_TIME", .number = waited_s},
    {"Requeue", 0, "REQUEUE", .number = may_requeue},
    {"RestartCnt", 0, "RESTART_COUNT", .number = slurm_restarts},
    {"StdErr", 0, "STDERR", SLURM_STREAM(slurm_print_stream, JOB_STDERR),
     .flags = SLURM_NEEDS_BATCH},
    {"StdIn", 0, "STDIN", SLURM_STREAM(slurm_print_stream, JOB_STDIN), .flags = SLURM_NEEDS_BATCH},
    {"StdOut", 0, "STDOUT", SLURM_STREAM(slurm_print_stream, JOB_STDOUT),
     .flags = SLURM_NEEDS_BATCH},
    {"tres", 0, "TRES_ALLOC", print_tres},
    {"tres-alloc", 0, "TRES_ALLOC", print_tres},

    /* A constant is what Slurm shows for a batch job that does without the feature. */
    {"admin_comment", 0, "ADMIN_COMMENT", .constant = NIL},
    {"AllocSID", 0, "ALLOC_SID", .constant = "0"},
    {"AssocID", 0, "ASSOC_ID", .constant = "0"},
    {"BoardsPerNode", 0, "BOARDS_PER_NODE", .constant = "0"},
    {"BurstBuffer", 0, "BURST_BUFFER", .constant = NIL},
    {"BurstBufferState", 0, "BURST_BUFFER_STATE", .constant = NIL},
    {"ClusterFeature", 0, "CLUSTER_FEATURES", .constant = NIL},
    {"Container", 0, "CONTAINER", SLURM_TEXT(Batch, container_image, NIL),
     .flags = SLURM_NEEDS_BATCH},
    {"cpus-per-tres", 0, "CPUS_PER_TRES", print_gpu_cpus},
    {"ContainerID", 0, "CONTAINER_ID", .constant = NIL},
    {"CronJob", 0, "CRON_JOB", .constant = NOT_APPLICABLE},
    {"SegmentSize", 0, "SEGMENT_SIZE", .constant = NOT_APPLICABLE},
    {"SLUID", 0, "SLUID", .constant = NOT_APPLICABLE},
    {"DelayBoot", 0, "DELAY_BOOT", .constant = "0:00"},
    {"HetJobID", 0, "HET_JOB_ID", print_leader},
    {"HetJobIDSet", 0, "HET_JOB_ID_SET", print_component_ids},
    {"HetJobOffset", 0, "HET_JOB_OFFSET", print_component},
    {"LastSchedEval", 0, "LAST_SCHED_EVAL", .constant = NOT_APPLICABLE},
    {"MCSLabel", 0, "MCSLABEL", .constant = NIL},
    {"mem-per-tres", 0, "MEM_PER_TRES", print_gpu_memory},
    {"MinTime", 0, "TIME_MIN", print_least_time},
    {"Network", 0, "NETWORK", .constant = NIL},
    {"NTPerBoard", 0, "NTASKS_PER_BOARD", .constant = "0"},
    {"NTPerCore", 0, "NTASKS_PER_CORE", SLURM_COUNT(Chunk, tasks_per_core, NOT_APPLICABLE)},
    {"NTPerSocket", 0, "NTASKS_PER_SOCKET", SLURM_COUNT(Chunk, tasks_per_socket, NOT_APPLICABLE)},
    {"Origin", 0, "ORIGIN", .constant = "NA"},
    {"OriginRaw", 0, "ORIGIN_RAW", .constant = "NA"},
    {"PreemptTime", 0, "PREEMPT_TIME", .print = print_preempt_time},
    {"Prefer", 0, "PREFER", SLURM_TEXT(Chunk, prefer, NIL)},
    {"Profile", 0, "PROFILE", .constant = "NotSet"},
    {"Reboot", 0, "REBOOT", .constant = "0"},
    {"ReqSwitch", 0, "REQ_SWITCH", SLURM_COUNT(Resources, most_islands, "0")},
    {"ResizeTime", 0, "RESIZE_TIME", .constant = NOT_APPLICABLE},
    {"SiblingsActive", 0, "ACTIVE_SIBLINGS", .constant = "NA"},
    {"SiblingsActiveRaw", 0, "ACTIVE_SIBLINGS_RAW", .constant = "NA"},
    {"SiblingsViable", 0, "VIABLE_SIBLINGS", .constant = "NA"},
    {"SiblingsViableRaw", 0, "VIABLE_SIBLINGS_RAW", .constant = "NA"},
    {"SPerBoard", 0, "SOCKETS_PER_BOARD", .constant = "0"},
    {"system_comment", 0, "SYSTEM_COMMENT", .constant = NIL},
    {"tres-bind", 0, "TRES_BIND", .constant = NOT_APPLICABLE},
    {"tres-freq", 0, "TRES_FREQ", .constant = NOT_APPLICABLE},
    {"tres-per-job", 0, "TRES_PER_JOB", print_job_gres},
    {"tres-per-socket", 0, "TRES_PER_SOCKET", .constant = NOT_APPLICABLE},
    {"tres-per-task", 0, "TRES_PER_TASK", print_task_gres},
    {"Wait4Switch", 0, "WAIT4SWITCH", print_island_wait},
};

static const struct slurm_field step_fields[] = {
    {"tres-per-node", 'b', "TRES_PER_NODE", .constant = NIL},
    {"StepID", 'i', "STEPID", slurm_print_id, slurm_id_rank},
    {"StepName", 'j', "NAME", slurm_print_name},
    {"TimeLimit", 'l', "TIME_LIMIT", print_step_limit, .flags = SLURM_FIELD_NEVER_CUT},
    {"UserName", 'u', "USER", slurm_print_user},
    {"NumTasks", 'A', "TASKS", .number = slurm_task_count},
    {"TimeUsed", 'M', "TIME", .number = used_s, duration_format_short,
     .flags = SLURM_FIELD_NEVER_CUT},
    {"Nodes", 'N', "NODELIST", slurm_print_nodes,
     .flags = SLURM_FIELD_HOSTS | SLURM_FIELD_WHOLE_NODES},
    {"Partition", 'P', "PARTITION", slurm_print_partition},
    {"StartTime", 'S', "START_TIME", .number = start_ms, format_instant},
    {"UserID", 'U', "UID", .number = slurm_uid},
    {"ArrayJobID", 0, "ARRAY_JOB_ID", .number = array_id},
    {"ArrayTaskID", 0, "ARRAY_TASK_ID", print_tasks, task_number},
    {"Cluster", 0, "CLUSTER", slurm_print_cluster, .flags = SLURM_NEEDS_CLUSTER},
    {"JobID", 0, "JOB_ID", .number = slurm_raw_id},
    {"Name", 0, "NAME", slurm_print_name},
    {"NumCPUs", 0, "NUM_CPUS", .number = slurm_cpu_count},
    {"StepState", 0, "STATE", print_state},
    {"Container", 0, "CONTAINER", .constant = NIL},
    {"ContainerID", 0, "CONTAINER_ID", .constant = NIL},
    {"StdErr", 0, "STDERR", .constant = NOT_APPLICABLE},
    {"StdIn", 0, "STDIN", .constant = NOT_APPLICABLE},
    {"StdOut", 0, "STDOUT", .constant = NOT_APPLICABLE},
    {"CPUFreq", 0, "CPU_FREQ", .constant = "0-0:0"},
    {"cpus-per-tres", 0, "CPUS_PER_TRES", .constant = NIL},
    {"mem-per-tres", 0, "MEM_PER_TRES", .constant = NIL},
    {"Network", 0, "NETWORK", .constant = NIL},
    {"ResvPort", 0, "RESERVED_PORTS", .constant = NIL},
    {"tres-bind", 0, "TRES_BIND", .constant = NIL},
    {"tres-freq", 0, "TRES_FREQ", .constant = NIL},
    {"tres-per-job", 0, "TRES_PER_JOB", .constant = NIL},
    {"tres-per-socket", 0, "TRES_PER_SOCKET", .constant = NIL},
    {"tres-per-step", 0, "TRES_PER_STEP", .constant = NIL},
    {"tres-per-task", 0, "TRES_PER_TASK", .constant = NIL},
};

const struct slurm_fields slurm_queue_job_fields = {job_fields, COUNT_OF(job_fields)};
const struct slurm_fields slurm_queue_step_fields = {step_fields, COUNT_OF(step_fields)};
