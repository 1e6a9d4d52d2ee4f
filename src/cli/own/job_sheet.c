#include "cli/own/job_sheet.h"

#include <string.h>

#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/job.h"

struct row {
    const Job *job;
    struct job_size size;
    int64_t now_ms;
    struct buf *text; /* empty, for a cell to be written in */
};

static const struct {
    const char *word;
    enum sheet_tone tone;
} states[] = {
    [JOB_STATE__PENDING] = {"waiting", SHEET_WARNING},
    [JOB_STATE__RUNNING] = {"running", SHEET_GOOD},
    [JOB_STATE__SUSPENDED] = {"suspended", SHEET_WARNING},
    [JOB_STATE__COMPLETING] = {"stopping", SHEET_WARNING},
    [JOB_STATE__COMPLETED] = {"completed", SHEET_PLAIN},
    [JOB_STATE__FAILED] = {"failed", SHEET_BAD},
    [JOB_STATE__CANCELLED] = {"cancelled", SHEET_FAINT},
    [JOB_STATE__TIMEOUT] = {"timed out", SHEET_BAD},
    [JOB_STATE__NODE_FAIL] = {"node lost", SHEET_BAD},
    [JOB_STATE__DEADLINE] = {"too late", SHEET_BAD},
    [JOB_STATE__REQUEUED] = {"requeued", SHEET_FAINT},
    [JOB_STATE__OUT_OF_MEMORY] = {"out of memory", SHEET_BAD},
    [JOB_STATE__PREEMPTED] = {"preempted", SHEET_BAD},
};

static const char *const waits[] = {
    [REASON__PRIORITY] = "others are ahead",
    [REASON__RESOURCES] = "next, when there is room",
    [REASON__DEPENDENCY] = "for another job",
    [REASON__DEPENDENCY_FAILED] = "its dependency failed",
    [REASON__HELD_BY_USER] = "held",
    [REASON__HELD_BY_ADMINISTRATOR] = "held by an administrator",
    [REASON__BEGIN_TIME] = "for its begin time",
    [REASON__ARRAY_THROTTLE] = "for the array's other tasks",
    [REASON__NODES_UNAVAILABLE] = "its nodes are out of service",
    [REASON__LICENCES] = "for a licence",
    [REASON__RESERVATION] = "for its reservation",
    [REASON__NODES_RESERVED] = "its nodes are reserved",
    [REASON__NODES_RETIRING] = "its nodes retire before it could end",
    [REASON__NODES_IN_MAINTENANCE] = "for maintenance",
};

static bool has_word(JobState state)
{
    return (size_t)state < COUNT_OF(states) && states[state].word;
}

const char *job_sheet_state(JobState state)
{
    return has_word(state) ? states[state].word : slurm_state_name(state);
}

static void format_note(struct buf *out, const Job *job)
{
    const Outcome *outcome = job->state == JOB_STATE__FAILED ? job->outcome : NULL;
    bool is_waiting = job->state == JOB_STATE__PENDING && job->reason;
    if (*job->explanation)
        buf_add_text(out, job->explanation);
    else if (is_waiting && (size_t)job->reason < COUNT_OF(waits) && waits[job->reason])
        buf_add_text(out, waits[job->reason]);
    else if (is_waiting)
        buf_printf(out, "%s; see drover why", slurm_reason_name(job->reason));
    else if (outcome && outcome->signal)
        buf_printf(out, "signal %u (%s)", outcome->signal, strsignal((int)outcome->signal));
    else if (outcome)
        buf_printf(out, "exit status %u", outcome->exit_status);
}

static void add_formatted(struct sheet *sheet, const struct row *row,
                          void (*format)(struct buf *, const Job *))
{
    format(row->text, row->job);
    sheet_text(sheet, row->text->len ? row->text->data : NULL);
    buf_truncate(row->text, 0);
}

static void format_nodes(struct buf *out, const Job *job)
{
    placement_format_nodes(out, job->placement);
}

static void add_state_of(struct sheet *sheet, JobState state)
{
    sheet_text(sheet, job_sheet_state(state));
    sheet_tone(sheet, has_word(state) ? states[state].tone : SHEET_PLAIN);
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)
#define CELL_IF(name, is_known, statement) \
    CELL(name, (is_known) ? (statement) : sheet_nothing(sheet))

CELL(add_id, add_formatted(sheet, row, slurm_format_job_id))
CELL(add_name, sheet_text(sheet, row->job->request->name))
CELL(add_user, sheet_text(sheet, row->job->owner->user_name))
CELL(add_state, add_state_of(sheet, row->job->state))
CELL(add_partition, add_formatted(sheet, row, slurm_format_partitions))
CELL(add_account, sheet_text(sheet, row->job->request->account))
CELL(add_node_count, sheet_count(sheet, (int64_t)row->size.nodes))
CELL(add_cpus, sheet_count(sheet, (int64_t)row->size.cpus))
CELL_IF(add_memory, row->size.memory_mib, sheet_bytes(sheet, row->size.memory_mib << 20))
CELL(add_gpus, sheet_count(sheet, (int64_t)row->size.gpus))
CELL(add_run_time, sheet_seconds(sheet, job_run_ms(row->job, row->now_ms) / 1000))
CELL_IF(add_limit, row->job->request->time_limit_s != TIME_UNLIMITED,
        sheet_seconds(sheet, row->job->request->time_limit_s))
CELL(add_submitted, sheet_instant(sheet, row->job->submit_ms))
CELL_IF(add_started, row->job->placement, sheet_instant(sheet, row->job->start_ms))
CELL_IF(add_ended, job_state_is_final(row->job->state), sheet_instant(sheet, row->job->end_ms))
CELL_IF(add_status, job_state_is_final(row->job->state),
        sheet_count(sheet, job_exit_status(row->job)))
CELL_IF(add_reason, row->job->reason, sheet_text(sheet, slurm_reason_name(row->job->reason)))
CELL(add_nodes, add_formatted(sheet, row, format_nodes))
CELL(add_note, add_formatted(sheet, row, format_note))

static const struct sheet_column columns[] = {
    {"job", "JOB", add_id},
    {"name", "NAME", add_name},
    {"user", "USER", add_user},
    {"state", "STATE", add_state},
    {"partition", "PARTITION", add_partition},
    {"account", NULL, add_account},
    {"node_count", NULL, add_node_count},
    {"cpus", "CPUS", add_cpus},
    {"memory_bytes", "MEMORY", add_memory},
    {"gpus", "GPUS", add_gpus},
    {"run_s", "TIME", add_run_time},
    {"time_limit_s", "LIMIT", add_limit},
    {"submitted", NULL, add_submitted},
    {"started", NULL, add_started},
    {"ended", NULL, add_ended},
    {"exit_status", NULL, add_status},
    {"reason", NULL, add_reason},
    {"nodes", "NODES", add_nodes},
    {"note", "NOTE", add_note},
};

struct sheet job_sheet(Job *const *jobs, size_t count, int64_t now_ms)
{
    struct sheet sheet = SHEET_OF(columns);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < count; i++)
        sheet_add_row(&sheet, &(struct row){jobs[i], job_size(jobs[i]), now_ms, &text});
    return sheet;
}
