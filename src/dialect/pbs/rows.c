#include "dialect/pbs/rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "dialect/pbs/values.h"
#include "dialect/slurm/names.h"
#include "model/chunks.h"
#include "model/job.h"
#include "model/job_number.h"

static char state_of(const struct pbs_view *view, const Job *job)
{
    switch (job->state) {
    case JOB_STATE__PENDING:
        if (job->hold || job->reason == REASON__DEPENDENCY ||
            job->reason == REASON__DEPENDENCY_FAILED)
            return 'H';
        return job->request->begin_ms > view->now_ms ? 'W' : 'Q';
    case JOB_STATE__RUNNING:
        return 'R';
    case JOB_STATE__SUSPENDED:
        return 'S';
    case JOB_STATE__COMPLETING:
        return 'E';
    default:
        return view->flavour == DIALECT__PBS_PRO ? 'F' : 'C';
    }
}

/* A task that runs speaks for its array before one that waits, and that before one that has ended;
 * of those, the worst. */
static uint64_t weight_of(const Job *job)
{
    if (job_state_is_final(job->state))
        return job_exit_status(job);
    return UINT32_MAX + (job->state == JOB_STATE__PENDING ? 1 + (uint64_t)!job->hold : 3);
}

struct pbs_row pbs_first_row(const struct pbs_view *view, Job *const *jobs, size_t count)
{
    struct pbs_row row = {jobs[0]->array ? PBS_ARRAY : PBS_JOB, .job = jobs[0], jobs, 1};
    for (; row.part_count < count && job_number(jobs[row.part_count]) == job_number(jobs[0]);
         row.part_count++)
        if (weight_of(jobs[row.part_count]) > weight_of(row.job))
            row.job = jobs[row.part_count];
    row.state = state_of(view, row.job);
    if (row.kind == PBS_ARRAY && view->flavour == DIALECT__PBS_PRO && !strchr("FH", row.state) &&
        pbs_count_tasks(&row).waiting < row.job->array->count)
        row.state = 'B';
    return row;
}

static void read_tasks(struct indexset *set, const char *text)
{
    struct err err;
    if (*text && indexset_parse(set, text, &err))
        indexset_free(set);
}

void pbs_each_task(const struct pbs_view *view, const struct pbs_row *array, const char *tasks,
                   pbs_row_fn *take, void *context)
{
    AUTO_INDEXSET struct indexset wanted = {0};
    read_tasks(&wanted, tasks);
    for (size_t i = 0; array->kind == PBS_ARRAY && i < array->part_count; i++) {
        const Job *job = array->parts[i];
        struct pbs_row row = {PBS_TASK, state_of(view, job), 0, job, &array->parts[i], 1};
        if (row.state == 'F' && array->state != 'F')
            row.state = 'X';
        AUTO_INDEXSET struct indexset own = {0};
        AUTO_INDEXSET struct indexset named = {0};
        read_tasks(&own, job->array->tasks);
        if (*tasks)
            indexset_take(&own, &wanted, &named);
        const struct indexset *shown = *tasks ? &named : &own;
        INDEXSET_FOR_EACH (task, shown) {
            row.task = task;
            take(context, &row);
        }
    }
}

/* Ended tasks are listed only for a while, so they are what is left over. */
struct pbs_task_counts pbs_count_tasks(const struct pbs_row *array)
{
    struct pbs_task_counts counts = {0};
    for (size_t i = 0; i < array->part_count; i++) {
        const Job *job = array->parts[i];
        AUTO_INDEXSET struct indexset tasks = {0};
        if (job->state == JOB_STATE__PENDING)
            read_tasks(&tasks, job->array->tasks);
        counts.waiting += indexset_count(&tasks);
        counts.running += job_state_is_active(job->state);
    }
    size_t unfinished = counts.waiting + counts.running;
    counts.ended = GREATER(array->job->array->count, unfinished) - unfinished;
    return counts;
}

bool pbs_row_has_ended(const struct pbs_row *row)
{
    return job_state_is_final(row->job->state);
}

bool pbs_row_is_placed(const struct pbs_row *row)
{
    return row->kind != PBS_ARRAY && row->job->state != JOB_STATE__PENDING && row->job->placement &&
           row->job->placement->n_shares > 0;
}

void pbs_add_row_id(struct buf *out, const struct pbs_view *view, const struct pbs_row *row)
{
    AUTO_BUF struct buf task = {0};
    if (row->kind == PBS_TASK)
        number_format(&task, row->task, 0);
    pbs_format_id(out, job_number(row->job), row->kind == PBS_JOB ? NULL : buf_text(&task),
                  view->server);
}

void pbs_add_row_name(struct buf *out, const struct pbs_view *view, const struct pbs_row *row)
{
    buf_add_text(out, row->job->request->name);
    if (row->kind == PBS_TASK && view->flavour == DIALECT__TORQUE)
        buf_printf(out, "-%u", row->task);
}

const char *pbs_queue_of(const Job *job)
{
    const Resources *resources = job->request->resources;
    if (job->placement && *job->placement->partition)
        return job->placement->partition;
    return resources->n_partitions ? resources->partitions[0] : "";
}

int64_t pbs_cpu_seconds(const struct pbs_row *row)
{
    const Outcome *outcome = row->used ? row->used : row->job->outcome;
    int64_t us = row->job->steps_user_cpu_us + row->job->steps_system_cpu_us;
    return (us + (outcome ? outcome->user_cpu_us + outcome->system_cpu_us : 0)) / 1000000;
}

void pbs_add_hosts(struct buf *out, const struct pbs_view *view, const Placement *placement)
{
    if (view->flavour == DIALECT__TORQUE) {
        for (size_t i = 0; i < placement->n_shares; i++) {
            buf_printf(out, "%s%s/0", i ? "+" : "", placement->shares[i]->node);
            if (placement->shares[i]->cpus > 1)
                buf_printf(out, "-%u", placement->shares[i]->cpus - 1);
        }
        return;
    }
    AUTO_FREE uint32_t *slots = xcalloc(placement->n_shares, sizeof *slots);
    for (size_t i = 0; i < placement_piece_count(placement); i++) {
        Piece piece = placement_piece(placement, i);
        for (uint32_t copy = 0; copy < piece.copies; copy++) {
            buf_printf(out, "%s%s/%u", i || copy ? "+" : "", placement->shares[piece.share]->node,
                       slots[piece.share]++);
            if (piece.cpus > piece.copies)
                buf_printf(out, "*%u", piece.cpus / piece.copies);
        }
    }
}

void pbs_add_comment(struct buf *out, const struct pbs_row *row)
{
    const Job *job = row->job;
    if (*job->explanation)
        buf_add_text(out, job->explanation);
    else if (*job->request->comment)
        buf_add_text(out, job->request->comment);
    else if (job->state == JOB_STATE__PENDING && job->reason)
        buf_printf(out, "Not Running: %s; see drover why %" PRIu64, slurm_reason_name(job->reason),
                   job_number(job));
}

void pbs_count_row(struct pbs_state_counts *counts, const struct pbs_row *row)
{
    counts->of[(size_t)row->state]++;
    counts->unfinished += !pbs_row_has_ended(row);
}

uint64_t pbs_count_parts(const struct pbs_view *view, const Resources *resources)
{
    uint64_t copies = 0;
    for (size_t i = 0; view->flavour == DIALECT__PBS_PRO && i < resources->n_chunks; i++)
        copies += resources->chunks[i]->copies;
    return GREATER(copies, GREATER(job_requested_size(resources).nodes, 1));
}
