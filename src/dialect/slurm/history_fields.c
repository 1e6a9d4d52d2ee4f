#include "dialect/slurm/history_fields.h"

#include "base/duration.h"
#include "base/number.h"
#include "base/time_units.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/names.h"

enum {
    KIB = 1024,
    MICROSECONDS = 1000000,
};

static const Outcome *outcome_of(const void *row)
{
    static const Outcome none = OUTCOME__INIT;
    const Outcome *outcome = as_row(row)->step ? as_row(row)->step->outcome : job_of(row)->outcome;
    return outcome ? outcome : &none;
}

static void print_licences(struct buf *out, const void *row)
{
    slurm_format_licences(out, job_of(row)->request->resources);
}

static void print_stream(struct buf *out, const void *row, const void *stream)
{
    if (!job_of(row)->request->interactive)
        slurm_print_stream(out, row, stream);
}

static void print_submit_line(struct buf *out, const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    if (step && step->record)
        buf_add_text(out, step->record->request->submit_line);
    else if (!step && job_of(row)->request->batch)
        buf_add_text(out, job_of(row)->request->batch->submit_line);
}

static void print_nodes(struct buf *out, const void *row)
{
    if (job_of(row)->placement)
        slurm_print_nodes(out, row);
    else
        buf_add_text(out, "None assigned");
}

static void print_state(struct buf *out, const void *row)
{
    const Job *job = job_of(row);
    JobState state = as_row(row)->step ? as_row(row)->step->state : job->state;
    buf_add_text(out,
                 slurm_state_name(state == JOB_STATE__COMPLETING ? JOB_STATE__RUNNING : state));
    const Step *step = as_row(row)->step ? as_row(row)->step->record : NULL;
    bool by_user = as_row(row)->step ? step && step->cancelled_by_user : job->cancelled_by_user;
    if (state == JOB_STATE__CANCELLED && by_user) {
        buf_add_text(out, " by ");
        number_format(out, step ? step->cancelled_by_uid : job->cancelled_by_uid, 0);
    }
}

static void print_derived_exit_code(struct buf *out, const void *row)
{
    slurm_format_status(out, job_of(row)->worst_step_status, job_of(row)->worst_step_signal);
}

static void print_layout(struct buf *out, const void *row)
{
    buf_add_text(out, slurm_step_distribution(as_row(row)->step));
}

/* The signal that stopped a job shows only on its steps. */
static void print_exit_code(struct buf *out, const void *row)
{
    if (as_row(row)->step)
        slurm_format_status(out, outcome_of(row)->exit_status, outcome_of(row)->signal);
    else if (job_of(row)->state == JOB_STATE__FAILED)
        slurm_format_exit_code(out, job_of(row));
    else
        buf_add_text(out, "0:0");
}

Reason slurm_history_reason(const Job *job)
{
    if (job->hold != HOLD__NOT_HELD)
        return job->hold == HOLD__BY_USER ? REASON__HELD_BY_USER : REASON__HELD_BY_ADMINISTRATOR;
    switch (job->reason) {
    case REASON__PRIORITY:
    case REASON__RESOURCES:
    case REASON__NONZERO_EXIT:
    case REASON__KILLED_BY_SIGNAL:
    case REASON__TIME_LIMIT:
        return REASON__NO_REASON;
    case REASON__NO_REASON:
        return job->dependencies && !job->eligible_ms && !job->start_ms ? REASON__DEPENDENCY
                                                                        : REASON__NO_REASON;
    default:
        return job->reason;
    }
}

static void print_reason(struct buf *out, const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    if (step) {
        buf_add_text(out, step->record ? step->record->explanation : "");
        return;
    }
    const Job *job = job_of(row);
    Reason reason = slurm_history_reason(job);
    bool explained =
        *job->explanation && (reason == REASON__LAUNCH_FAILED || reason == REASON__NODE_LOST);
    buf_add_text(out, explained ? job->explanation : slurm_reason_name(reason));
}

static int64_t start_ms(const void *row)
{
    const struct slurm_row *self = row;
    int64_t instant_ms = self->step ? self->step->start_ms : self->job->start_ms;
    return instant_ms && self->view->clips_times ? GREATER(instant_ms, self->view->since_ms)
                                                 : instant_ms;
}

static int64_t end_ms(const void *row)
{
    const struct slurm_row *self = row;
    int64_t instant_ms = self->step ? self->step->end_ms : self->job->end_ms;
    if (!self->view->clips_times || (!instant_ms && !start_ms(row)))
        return instant_ms;
    return LESSER(instant_ms ? instant_ms : self->view->now_ms, self->view->until_ms);
}

static int64_t elapsed_s(const void *row)
{
    int64_t run_s = slurm_row_run_s(row);
    if (!as_row(row)->view->clips_times)
        return run_s;
    int64_t span_s = GREATER(end_ms(row) - start_ms(row), 0) / 1000;
    return LESSER(run_s, span_s);
}

static int64_t cpu_time_s(const void *row)
{
    return elapsed_s(row) * slurm_cpu_count(row);
}

/* From when the job was free to start until it did. */
static int64_t waited_s(const void *row)
{
    const Job *job = job_of(row);
    int64_t eligible_ms = slurm_eligible_ms(job);
    int64_t until_ms = job->end_ms ? job->end_ms : as_row(row)->view->now_ms;
    if (job->start_ms)
        until_ms = job->start_ms;
    return eligible_ms ? GREATER(until_ms - eligible_ms, 0) / 1000 : 0;
}

/* Memory that was left to the default is known once the job has been placed. */
static struct job_size requested_size(const void *row)
{
    if (as_row(row)->step)
        return slurm_row_size(row);
    struct job_size size = job_requested_size(job_of(row)->request->resources);
    if (!size.memory_mib)
        size.memory_mib = slurm_row_size(row).memory_mib;
    return size;
}

static int64_t requested_cpus(const void *row)
{
    return (int64_t)requested_size(row).cpus;
}

static int64_t requested_nodes(const void *row)
{
    return (int64_t)requested_size(row).nodes;
}

static int64_t waited_cpu_s(const void *row)
{
    return waited_s(row) * requested_cpus(row);
}

static int64_t allocated_nodes(const void *row)
{
    return job_of(row)->placement ? slurm_node_count(row) : 0;
}

static int64_t submit_ms(const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    return step ? step->start_ms : job_of(row)->submit_ms;
}

static int64_t eligible_ms(const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    return step ? step->start_ms : slurm_eligible_ms(job_of(row));
}

static void format_instant(struct buf *out, int64_t instant_ms)
{
    slurm_format_instant(out, instant_ms, "Unknown");
}

static void print_start(struct buf *out, const void *row)
{
    slurm_format_instant(out, start_ms(row), job_of(row)->end_ms ? "None" : "Unknown");
}

static void print_suspended(struct buf *out, const void *row)
{
    const Job *job = job_of(row);
    int64_t until_ms = job->end_ms ? job->end_ms : as_row(row)->view->now_ms;
    int64_t present_ms = job->suspend_ms ? GREATER(until_ms - job->suspend_ms, 0) : 0;
    duration_format_full(out, (job->suspended_for_ms + present_ms) / 1000);
}

static void print_limit(struct buf *out, const void *row)
{
    slurm_format_limit_full(out, job_of(row)->request->time_limit_s);
}

static void print_limit_minutes(struct buf *out, const void *row)
{
    int64_t limit_s = job_of(row)->request->time_limit_s;
    if (limit_s == TIME_UNLIMITED)
        print_limit(out, row);
    else
        number_format(out, (uint64_t)(limit_s + 59) / 60, 0);
}

static void print_requested_memory(struct buf *out, const void *row)
{
    uint64_t mib = requested_size(row).memory_mib;
    if (mib)
        slurm_format_memory(out, mib * KIB, slurm_row_unit(row));
}

static void print_requested_tres(struct buf *out, const void *row)
{
    slurm_format_job_tres(out, requested_size(row), job_of(row)->request->resources, NULL,
                          SLURM_TRES_ACCOUNTING, slurm_row_unit(row));
}

static void print_allocated_tres(struct buf *out, const void *row)
{
    const Job *job = job_of(row);
    if (as_row(row)->step)
        slurm_format_tres(out, slurm_row_size(row), SLURM_TRES_STEP, slurm_row_unit(row));
    else if (job->placement)
        slurm_format_job_tres(out, job_size(job), job->request->resources, job->placement,
                              SLURM_TRES_ACCOUNTING, slurm_row_unit(row));
}

/* Under an hour, milliseconds take the place of the hours: "01:02.345". */
static void format_measured(struct buf *out, int64_t time_us)
{
    uint64_t seconds = (uint64_t)time_us / MICROSECONDS;
    if (seconds >= HOUR_S || time_us % MICROSECONDS == 0) {
        duration_format_full(out, (int64_t)seconds);
        return;
    }
    number_format(out, seconds / 60, 2);
    buf_add_char(out, ':');
    number_format(out, seconds % 60, 2);
    buf_add_char(out, '.');
    number_format(out, (uint64_t)time_us % MICROSECONDS / 1000, 3);
}

static int64_t user_cpu_us(const void *row)
{
    return outcome_of(row)->user_cpu_us + (as_row(row)->step ? 0 : job_of(row)->steps_user_cpu_us);
}

static int64_t system_cpu_us(const void *row)
{
    return outcome_of(row)->system_cpu_us +
           (as_row(row)->step ? 0 : job_of(row)->steps_system_cpu_us);
}

static int64_t total_cpu_us(const void *row)
{
    return user_cpu_us(row) + system_cpu_us(row);
}

static void print_task_cpu(struct buf *out, const void *row)
{
    duration_format_full(out, total_cpu_us(row) / GREATER(slurm_task_count(row), 1) / MICROSECONDS);
}

static void print_task_memory(struct buf *out, const void *row)
{
    const struct slurm_view *view = as_row(row)->view;
    uint64_t kib = outcome_of(row)->peak_memory_kib;
    if (view->unconverted && view->unit == SLURM_BEST_UNIT)
        number_format(out, kib * KIB, 0);
    else
        slurm_format_memory(out, kib, view->unit);
}

static void print_task_usage(struct buf *out, const void *row)
{
    buf_add_text(out, "cpu=");
    duration_format_full(out, total_cpu_us(row) / MICROSECONDS);
    buf_add_text(out, ",mem=");
    print_task_memory(out, row);
}

enum {
    JOBS = SLURM_FIELD_OWN_FLAG << 8, /* blank in a step's row */
    STEPS = JOBS << 1,                /* blank in a job's row */
    MEASURED = JOBS << 2,             /* blank but for a step that has ended */
    /* Tasks are not measured one by one, so the least and the mean are known only of a lone one. */
    ONE_TASK = JOBS << 3,
    ONE_NODE = JOBS << 4,
    WHOLE = SLURM_FIELD_NEVER_CUT,
    INSTANT = SLURM_FIELD_CUT_UNMARKED,
};

static bool is_blank(const struct slurm_field *field, const void *row)
{
    const struct slurm_step *step = as_row(row)->step;
    if (field->flags & MEASURED)
        return !step || !step->outcome || (field->flags & ONE_TASK && step->size.tasks > 1) ||
               (field->flags & ONE_NODE && step->size.nodes > 1);
    return field->flags & (step ? JOBS : STEPS);
}

/* In Slurm's order, on which the meaning of a shortened name depends. A field with only a width is
 * one that Drover does not measure or has no use for. */
static const struct slurm_field fields[] = {
    {"Account", .width = 10, SLURM_TEXT(JobRequest, account, "")},
    {"AdminComment", .width = 15},
    {"AllocCPUS", .width = 10, .number = slurm_cpu_count, .flags = WHOLE},
    {"AllocNodes", .width = 10, .number = allocated_nodes},
    {"AllocTRES", .width = 10, .print = print_allocated_tres},
    {"AssocID", .width = 7},
    {"AveCPU", .width = 10, .print = print_task_cpu, .flags = MEASURED},
    {"AveCPUFreq", .width = 10},
    {"AveDiskRead", .width = 14},
    {"AveDiskWrite", .width = 14},
    {"AvePages", .width = 10},
    {"AveRSS", .width = 10, .print = print_task_memory, .flags = MEASURED | ONE_TASK},
    {"AveVMSize", .width = 10},
    {"BlockID", .width = 16},
    {"Cluster", .width = 10, .print = slurm_print_cluster, .flags = SLURM_NEEDS_CLUSTER},
    {"Comment", .width = 14, SLURM_TEXT(JobRequest, comment, ""), .flags = JOBS},
    {"Constraints", .width = 19, SLURM_TEXT(Chunk, constraint, ""), .flags = JOBS},
    {"ConsumedEnergy", .width = 14},
    {"ConsumedEnergyRaw", .width = 17},
    {"Container", .width = 19, SLURM_TEXT(Batch, container_image, ""), .flags = JOBS},
    {"CPUTime", .width = 10, .number = cpu_time_s, duration_format_full, .flags = WHOLE},
    {"CPUTimeRAW", .width = 10, .number = cpu_time_s, .flags = WHOLE},
    {"DBIndex", .width = -10},
    {"DerivedExitCode", .width = 15, .print = print_derived_exit_code, .flags = JOBS},
    {"Elapsed", .width = 10, .number = elapsed_s, duration_format_full, .flags = WHOLE},
    {"ElapsedRaw", .width = 10, .number = elapsed_s, .flags = WHOLE},
    {"Eligible", .width = 19, .number = eligible_ms, format_instant, .flags = INSTANT},
    {"End", .width = 19, .number = end_ms, format_instant, .flags = INSTANT},
    {"ExitCode", .width = 8, .print = print_exit_code},
    {"Flags", .width = 19},
    {"GID", .width = 6, .number = slurm_gid, .flags = JOBS | WHOLE},
    {"Group", .width = 9, .print = slurm_print_group, .flags = JOBS},
    {"JobID", .width = -12, .print = slurm_print_id, .number = slurm_id_rank},
    {"JobIDRaw", .width = -12, .print = slurm_print_raw_id},
    {"JobName", .width = 10, .print = slurm_print_name},
    {"Layout", .width = 9, .print = print_layout, .flags = STEPS},
    {"MaxDiskRead", .width = 12},
    {"MaxDiskReadNode", .width = 15},
    {"MaxDiskReadTask", .width = 15},
    {"MaxDiskWrite", .width = 12},
    {"MaxDiskWriteNode", .width = 16},
    {"MaxDiskWriteTask", .width = 16},
    {"MaxPages", .width = 8},
    {"MaxPagesNode", .width = 12},
    {"MaxPagesTask", .width = 14},
    {"MaxRSS", .width = 10, .print = print_task_memory, .flags = MEASURED},
    {"MaxRSSNode", .width = 10, .print = print_nodes, .flags = MEASURED | ONE_NODE},
    {"MaxRSSTask", .width = 10, .constant = "0", .flags = MEASURED | ONE_TASK},
    {"MaxVMSize", .width = 10},
    {"MaxVMSizeNode", .width = 14},
    {"MaxVMSizeTask", .width = 14},
    {"McsLabel", .width = 12},
    {"MinCPU", .width = 10, .print = print_task_cpu, .flags = MEASURED | ONE_TASK},
    {"MinCPUNode", .width = 10, .print = print_nodes, .flags = MEASURED | ONE_NODE},
    {"MinCPUTask", .width = 10, .constant = "0", .flags = MEASURED | ONE_TASK},
    {"NCPUS", .width = 10, .number = slurm_cpu_count, .flags = WHOLE},
    {"NNodes", .width = 8, .number = slurm_node_count},
    {"NodeList", .width = 15, .print = print_nodes},
    {"NTasks", .width = 8, .number = slurm_task_count, .flags = STEPS | WHOLE},
    {"Partition", .width = 10, .print = slurm_print_partition, .flags = JOBS},
    {"Priority", .width = 10, .number = slurm_priority, .flags = JOBS | WHOLE},
    {"QOS", .width = 10, SLURM_TEXT(JobRequest, qos, ""), .flags = JOBS},
    {"QOSRAW", .width = 6},
    {"Reason", .width = 22, .print = print_reason},
    {"ReqCPUFreq", .width = 10},
    {"ReqCPUFreqGov", .width = 13},
    {"ReqCPUFreqMax", .width = 13},
    {"ReqCPUFreqMin", .width = 13},
    {"ReqCPUS", .width = 8, .number = requested_cpus, .flags = WHOLE},
    {"ReqMem", .width = 10, .print = print_requested_memory, .flags = JOBS},
    {"ReqNodes", .width = 8, .number = requested_nodes},
    {"ReqTRES", .width = 10, .print = print_requested_tres, .flags = JOBS},
    {"Reservation", .width = 20, SLURM_TEXT(Resources, reservation, ""), .flags = JOBS},
    {"ReservationId", .width = 8},
    {"Reserved", .width = 10, .number = waited_s, duration_format_full, .flags = JOBS | WHOLE},
    {"ResvCPU", .width = 10, .number = waited_cpu_s, duration_format_full, .flags = JOBS | WHOLE},
    {"ResvCPURAW", .width = 10, .number = waited_cpu_s, .flags = JOBS | WHOLE},
    {"Start", .width = 19, .print = print_start, .number = start_ms, .flags = INSTANT},
    {"State", .width = 10, .print = print_state},
    {"Submit", .width = 19, .number = submit_ms, format_instant, .flags = INSTANT},
    {"SubmitLine", .width = 20, .print = print_submit_line},
    {"Suspended", .width = 10, .print = print_suspended, .flags = WHOLE},
    {"SystemComment", .width = 15},
    {"SystemCPU", .width = 10, .number = system_cpu_us, format_measured},
    {"Timelimit", .width = 10, .print = print_limit, .flags = JOBS},
    {"TimelimitRaw", .width = 10, .print = print_limit_minutes, .flags = JOBS},
    {"TotalCPU", .width = 10, .number = total_cpu_us, format_measured},
    {"TRESUsageInAve", .width = 14, .print = print_task_usage, .flags = MEASURED | ONE_TASK},
    {"TRESUsageInMax", .width = 14, .print = print_task_usage, .flags = MEASURED | ONE_TASK},
    {"TRESUsageInMaxNode", .width = 18},
    {"TRESUsageInMaxTask", .width = 18},
    {"TRESUsageInMin", .width = 14, .print = print_task_usage, .flags = MEASURED | ONE_TASK},
    {"TRESUsageInMinNode", .width = 18},
    {"TRESUsageInMinTask", .width = 18},
    {"TRESUsageInTot", .width = 14, .print = print_task_usage, .flags = MEASURED | ONE_NODE},
    {"TRESUsageOutAve", .width = 15},
    {"TRESUsageOutMax", .width = 15},
    {"TRESUsageOutMaxNode", .width = 19},
    {"TRESUsageOutMaxTask", .width = 19},
    {"TRESUsageOutMin", .width = 15},
    {"TRESUsageOutMinNode", .width = 19},
    {"TRESUsageOutMinTask", .width = 19},
    {"TRESUsageOutTot", .width = 15},
    {"UID", .width = 6, .number = slurm_uid, .flags = JOBS | WHOLE},
    {"User", .width = 9, .print = slurm_print_user, .flags = JOBS},
    {"UserCPU", .width = 10, .number = user_cpu_us, format_measured},
    {"WCKey", .width = 10, SLURM_TEXT(JobRequest, wckey, ""), .flags = JOBS},
    {"WCKeyID", .width = 10},
    {"WorkDir", .width = 20, SLURM_TEXT(Batch, work_folder, ""), .flags = JOBS},

    /* Those of later versions, which come last so that no shortened name changes its meaning. */
    {"Extra", .width = 14, SLURM_TEXT(JobRequest, extra, ""), .flags = JOBS},
    {"FailedNode", .width = 10},
    {"Licenses", .width = 10, .print = print_licences, .flags = JOBS},
    {"OriginalSLUID", .width = 14},
    {"Planned", .width = 10, .number = waited_s, duration_format_full, .flags = JOBS | WHOLE},
    {"PlannedCPU", .width = 10, .number = waited_cpu_s, duration_format_full,
     .flags = JOBS | WHOLE},
    {"PlannedCPURAW", .width = 13, .number = waited_cpu_s, .flags = JOBS | WHOLE},
    {"QOSREQ", .width = 10, SLURM_TEXT(JobRequest, qos, ""), .flags = JOBS},
    {"ReqReservation", .width = 20, SLURM_TEXT(Resources, reservation, ""), .flags = JOBS},
    {"Restarts", .width = 8, .number = slurm_restarts, .flags = JOBS},
    {"SegmentSize", .width = 11},
    {"SLUID", .width = 14},
    {"StdErr", .width = 20, SLURM_STREAM(print_stream, JOB_STDERR), .flags = JOBS},
    {"StdIn", .width = 20, SLURM_STREAM(print_stream, JOB_STDIN), .flags = JOBS},
    {"StdOut", .width = 20, SLURM_STREAM(print_stream, JOB_STDOUT), .flags = JOBS},
};

const struct slurm_fields slurm_history_fields = {fields, COUNT_OF(fields), is_blank};
