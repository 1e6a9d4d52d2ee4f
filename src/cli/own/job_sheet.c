#include "cli/own/job_sheet.h"

#include <string.h>

#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/job.h"

static const struct sheet_column columns[] = {
    {"job", "JOB"},
    {"name", "NAME"},
    {"user", "USER"},
    {"state", "STATE"},
    {"partition", "PARTITION"},
    {"account"},
    {"node_count"},
    {"cpus", "CPUS"},
    {"memory_bytes", "MEMORY"},
    {"gpus", "GPUS"},
    {"run_s", "TIME"},
    {"time_limit_s", "LIMIT"},
    {"submitted"},
    {"started"},
    {"ended"},
    {"exit_status"},
    {"reason"},
    {"nodes", "NODES"},
    {"note", "NOTE"},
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

static void add_note(struct buf *out, const Job *job)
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

static void take_text(struct sheet *sheet, struct buf *text)
{
    sheet_text(sheet, text->len ? text->data : NULL);
    buf_truncate(text, 0);
}

static void add_size(struct sheet *sheet, struct job_size size)
{
    sheet_count(sheet, (int64_t)size.nodes);
    sheet_count(sheet, (int64_t)size.cpus);
    if (size.memory_mib)
        sheet_bytes(sheet, size.memory_mib << 20);
    else
        sheet_nothing(sheet);
    sheet_count(sheet, (int64_t)size.gpus);
}

static void add_times(struct sheet *sheet, const Job *job, int64_t now_ms)
{
    sheet_seconds(sheet, job_run_ms(job, now_ms) / 1000);
    if (job->request->time_limit_s == TIME_UNLIMITED)
        sheet_nothing(sheet);
    else
        sheet_seconds(sheet, job->request->time_limit_s);
    sheet_instant(sheet, job->submit_ms);
    sheet_instant(sheet, job->placement ? job->start_ms : 0);
    sheet_instant(sheet, job_state_is_final(job->state) ? job->end_ms : 0);
}

static void add_row(struct sheet *sheet, const Job *job, int64_t now_ms, struct buf *text)
{
    slurm_format_job_id(text, job);
    take_text(sheet, text);
    sheet_text(sheet, job->request->name);
    sheet_text(sheet, job->owner->user_name);
    sheet_text(sheet, job_sheet_state(job->state));
    sheet_tone(sheet, has_word(job->state) ? states[job->state].tone : SHEET_PLAIN);
    slurm_format_partitions(text, job);
    take_text(sheet, text);
    sheet_text(sheet, job->request->account);
    add_size(sheet, job_size(job));
    add_times(sheet, job, now_ms);
    if (job_state_is_final(job->state))
        sheet_count(sheet, job_exit_status(job));
    else
        sheet_nothing(sheet);
    sheet_text(sheet, job->reason ? slurm_reason_name(job->reason) : NULL);
    placement_format_nodes(text, job->placement);
    take_text(sheet, text);
    add_note(text, job);
    take_text(sheet, text);
}

struct sheet job_sheet(Job *const *jobs, size_t count, int64_t now_ms)
{
    struct sheet sheet = SHEET_OF(columns);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < count; i++)
        add_row(&sheet, jobs[i], now_ms, &text);
    return sheet;
}
