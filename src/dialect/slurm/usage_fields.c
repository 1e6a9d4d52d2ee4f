#include "dialect/slurm/usage_fields.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/number.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "model/step.h"

typedef int64_t measure_fn(const StepUsage *usage);

static int64_t tasks(const StepUsage *usage)
{
    return usage->tasks;
}

static int64_t cpu_us(const StepUsage *usage)
{
    return usage->user_cpu_us + usage->system_cpu_us;
}

static int64_t task_cpu_us(const StepUsage *usage)
{
    return cpu_us(usage) / GREATER(usage->tasks, 1);
}

static int64_t memory_kib(const StepUsage *usage)
{
    return (int64_t)usage->memory_kib;
}

/* A cgroup is not charged for the shared libraries that someone else read first. */
static int64_t peak_kib(const StepUsage *usage)
{
    return GREATER((int64_t)usage->peak_memory_kib, memory_kib(usage) / GREATER(usage->tasks, 1));
}

static int64_t sum(const struct slurm_usage_row *row, measure_fn *measure)
{
    int64_t total = 0;
    for (size_t i = 0; i < row->node_count; i++)
        total += measure(row->nodes[i].usage);
    return total;
}

static int64_t task_count(const void *row)
{
    return sum(row, tasks);
}

static int64_t average(const void *row, measure_fn *measure)
{
    int64_t count = task_count(row);
    return sum(row, measure) / GREATER(count, 1);
}

/* `sign` is 1 for the greatest, and -1 for the least. */
static const struct slurm_node_usage *extreme(const struct slurm_usage_row *row,
                                              measure_fn *measure, int sign)
{
    const struct slurm_node_usage *best = row->nodes;
    for (size_t i = 1; i < row->node_count; i++)
        if (sign * measure(row->nodes[i].usage) > sign * measure(best->usage))
            best = &row->nodes[i];
    return best;
}

static void format_cpu(struct buf *out, int64_t us)
{
    duration_format_full(out, us / 1000000);
}

static void format_memory(struct buf *out, const struct slurm_usage_row *row, int64_t kib)
{
    if (row->unconverted)
        number_format(out, (uint64_t)kib << 10, 0);
    else
        slurm_format_memory(out, (uint64_t)kib, SLURM_BEST_UNIT);
}

static void format_usage(struct buf *out, const void *row, int64_t us, int64_t kib)
{
    buf_add_text(out, "cpu=");
    format_cpu(out, us);
    buf_add_text(out, ",mem=");
    format_memory(out, row, kib);
}

static void print_id(struct buf *out, const void *pointer)
{
    const struct slurm_usage_row *row = pointer;
    slurm_format_job_id(out, row->job);
    buf_add_char(out, '.');
    if (row->nodes[0].usage->step == BATCH_STEP)
        buf_add_text(out, SLURM_BATCH_STEP);
    else
        number_format(out, row->nodes[0].usage->step, 0);
}

static void print_nodes(struct buf *out, const void *pointer)
{
    const struct slurm_usage_row *row = pointer;
    AUTO_FREE char **names = xcalloc(row->node_count, sizeof *names);
    for (size_t i = 0; i < row->node_count; i++)
        names[i] = row->nodes[i].node;
    hostlist_format(out, names, row->node_count);
}

static void print_pids(struct buf *out, const void *pointer)
{
    const struct slurm_usage_row *row = pointer;
    size_t start = out->len;
    for (size_t i = 0; i < row->node_count; i++)
        for (size_t j = 0; j < row->nodes[i].usage->n_pids; j++)
            buf_printf(out, "%s%u", out->len > start ? "," : "", row->nodes[i].usage->pids[j]);
}

static void print_average_cpu(struct buf *out, const void *row)
{
    format_cpu(out, average(row, cpu_us));
}

static void print_least_cpu(struct buf *out, const void *row)
{
    format_cpu(out, task_cpu_us(extreme(row, task_cpu_us, -1)->usage));
}

static void print_least_cpu_node(struct buf *out, const void *row)
{
    buf_add_text(out, extreme(row, task_cpu_us, -1)->node);
}

static void print_average_memory(struct buf *out, const void *row)
{
    format_memory(out, row, average(row, memory_kib));
}

static void print_peak(struct buf *out, const void *row)
{
    format_memory(out, row, peak_kib(extreme(row, peak_kib, 1)->usage));
}

static void print_peak_node(struct buf *out, const void *row)
{
    buf_add_text(out, extreme(row, peak_kib, 1)->node);
}

static void print_average_usage(struct buf *out, const void *row)
{
    format_usage(out, row, average(row, cpu_us), average(row, memory_kib));
}

static void print_greatest_usage(struct buf *out, const void *row)
{
    format_usage(out, row, task_cpu_us(extreme(row, task_cpu_us, 1)->usage),
                 peak_kib(extreme(row, peak_kib, 1)->usage));
}

static void print_total_usage(struct buf *out, const void *row)
{
    format_usage(out, row, sum(row, cpu_us), sum(row, memory_kib));
}

static const struct slurm_field fields[] = {
    {"AveCPU", .width = 10, .print = print_average_cpu},
    {"AveCPUFreq", .width = 10},
    {"AveDiskRead", .width = 12},
    {"AveDiskWrite", .width = 12},
    {"AvePages", .width = 10},
    {"AveRSS", .width = 10, .print = print_average_memory},
    {"AveVMSize", .width = 10},
    {"ConsumedEnergy", .width = 14},
    {"ConsumedEnergyRaw", .width = 17},
    {"JobID", .width = -12, .print = print_id},
    {"MaxDiskRead", .width = 12},
    {"MaxDiskReadNode", .width = 15},
    {"MaxDiskReadTask", .width = 15},
    {"MaxDiskWrite", .width = 12},
    {"MaxDiskWriteNode", .width = 16},
    {"MaxDiskWriteTask", .width = 16},
    {"MaxPages", .width = 8},
    {"MaxPagesNode", .width = 12},
    {"MaxPagesTask", .width = 14},
    {"MaxRSS", .width = 10, .print = print_peak},
    {"MaxRSSNode", .width = 10, .print = print_peak_node},
    {"MaxRSSTask", .width = 10},
    {"MaxVMSize", .width = 10},
    {"MaxVMSizeNode", .width = 14},
    {"MaxVMSizeTask", .width = 14},
    {"MinCPU", .width = 10, .print = print_least_cpu},
    {"MinCPUNode", .width = 10, .print = print_least_cpu_node},
    {"MinCPUTask", .width = 10},
    {"Nodelist", .width = 20, .print = print_nodes},
    {"NTasks", .width = 8, .number = task_count, .flags = SLURM_FIELD_NEVER_CUT},
    {"Pids", .width = 20, .print = print_pids},
    {"ReqCPUFreq", .width = 10},
    {"ReqCPUFreqMin", .width = 13},
    {"ReqCPUFreqMax", .width = 13},
    {"ReqCPUFreqGov", .width = 13},
    {"TRESUsageInAve", .width = 14, .print = print_average_usage},
    {"TRESUsageInMax", .width = 14, .print = print_greatest_usage},
    {"TRESUsageInMaxNode", .width = 18},
    {"TRESUsageInMaxTask", .width = 18},
    {"TRESUsageInMin", .width = 14},
    {"TRESUsageInMinNode", .width = 18},
    {"TRESUsageInMinTask", .width = 18},
    {"TRESUsageInTot", .width = 14, .print = print_total_usage},
    {"TRESUsageOutAve", .width = 15},
    {"TRESUsageOutMax", .width = 15},
    {"TRESUsageOutMaxNode", .width = 19},
    {"TRESUsageOutMaxTask", .width = 19},
    {"TRESUsageOutMin", .width = 15},
    {"TRESUsageOutMinNode", .width = 19},
    {"TRESUsageOutMinTask", .width = 19},
    {"TRESUsageOutTot", .width = 15},
};

const struct slurm_fields slurm_usage_fields = {fields, COUNT_OF(fields)};
