#include "dialect/slurm/row.h"

#include "base/indexset.h"
#include "base/number.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "model/components.h"
#include "model/job_number.h"

enum {
    FOLDED_TASKS_RANK = INDEXSET_LARGEST + 1 /* after the tasks that have started */
};

static JobState batch_state(const Job *job)
{
    if (job->state == JOB_STATE__COMPLETING)
        return JOB_STATE__RUNNING;
    /* If it was one of its steps that ran out, the script only failed. */
    if (job->state == JOB_STATE__OUT_OF_MEMORY && job->outcome && job->outcome->out_of_memory)
        return job->state;
    if (job->state == JOB_STATE__FAILED || job->state == JOB_STATE__OUT_OF_MEMORY)
        return job->outcome && job->outcome->signal ? JOB_STATE__CANCELLED : JOB_STATE__FAILED;
    if (job->state == JOB_STATE__COMPLETED || !job_state_is_final(job->state))
        return job->state;
    return JOB_STATE__CANCELLED;
}

const struct slurm_step *slurm_batch_step(const Job *job, int64_t now_ms, struct arena *arena)
{
    if (job->request->interactive || component_record_id(job) != job->id || !job->placement ||
        job->placement->n_shares == 0 || (!job->outcome && !job_state_is_active(job->state)))
        return NULL;
    const Share *share = job->placement->shares[0];
    struct slurm_step step = {
        .id = SLURM_BATCH_STEP,
        .name = SLURM_BATCH_STEP,
        .state = batch_state(job),
        .size = {.nodes = 1,
                 .tasks = 1,
                 .cpus = share->cpus,
                 .memory_mib = share->memory_mib,
                 .gpus = share->n_gpus},
        .start_ms = job->start_ms,
        .end_ms = job->end_ms,
        .run_ms = job_run_ms(job, now_ms),
        .outcome = job->outcome,
    };
    return arena_copy(arena, &step, sizeof step);
}

static void add_amounts(struct job_size *size, const Step *record, const Placement *placement)
{
    for (size_t i = 0; i < record->n_shares; i++) {
        const StepShare *share = record->shares[i];
        size->gpus += share->n_gpus;
        size->memory_mib += share->memory_mib;
        if (!share->memory_mib && placement && share->position < placement->n_shares)
            size->memory_mib += placement->shares[share->position]->memory_mib;
    }
}

const struct slurm_step *slurm_numbered_step(const Job *job, const Step *record, int64_t now_ms,
                                             struct arena *arena)
{
    bool ended = job_state_is_final(record->state);
    int64_t until_ms = ended ? record->end_ms : job->suspend_ms ? job->suspend_ms : now_ms;
    struct slurm_step step = {
        .id = arena_printf(arena, "%u", record->id),
        .name = record->request->name,
        .state = record->state,
        .size = {.nodes = record->n_shares, .tasks = record->task_count, .cpus = record->cpu_count},
        .start_ms = record->start_ms,
        .end_ms = record->end_ms,
        .run_ms = GREATER(until_ms - record->start_ms, 0),
        .outcome = ended ? record->outcome : NULL,
        .record = record,
    };
    if (!ended)
        step.state = job->state == JOB_STATE__SUSPENDED ? job->state : JOB_STATE__RUNNING;
    if (step.outcome && step.outcome->run_ms)
        step.run_ms = step.outcome->run_ms;
    add_amounts(&step.size, record, job->placement);
    return arena_copy(arena, &step, sizeof step);
}

int64_t slurm_step_limit_s(const struct slurm_step *step)
{
    int64_t limit_s = step->record ? step->record->request->time_limit_s : 0;
    return limit_s > 0 ? limit_s : TIME_UNLIMITED;
}

const char *slurm_step_distribution(const struct slurm_step *step)
{
    static const char *const names[] = {[DISTRIBUTION__BLOCK] = "Block",
                                        [DISTRIBUTION__CYCLIC] = "Cyclic",
                                        [DISTRIBUTION__PLANE] = "Plane",
                                        [DISTRIBUTION__ARBITRARY] = "Arbitrary"};
    size_t index = step->record ? (size_t)step->record->request->distribution : SIZE_MAX;
    return index < COUNT_OF(names) ? names[index] : "Unknown";
}

int64_t slurm_eligible_ms(const Job *job)
{
    if (job->eligible_ms || job->hold != HOLD__NOT_HELD)
        return job->eligible_ms;
    int64_t begin_ms = GREATER(job->request->begin_ms, job->not_before_ms);
    return job->state == JOB_STATE__PENDING ? begin_ms : job->start_ms;
}

struct job_size slurm_row_size(const struct slurm_row *row)
{
    return row->step ? row->step->size : job_size(row->job);
}

int64_t slurm_row_run_s(const struct slurm_row *row)
{
    return (row->step ? row->step->run_ms : job_run_ms(row->job, row->view->now_ms)) / 1000;
}

char slurm_row_unit(const struct slurm_row *row)
{
    if (row->view->unit == SLURM_BEST_UNIT && row->view->unconverted)
        return 'M';
    return row->view->unit;
}

static void add_step_id(struct buf *out, const struct slurm_step *step)
{
    if (!step)
        return;
    buf_add_char(out, '.');
    buf_add_text(out, step->id);
}

void slurm_print_id(struct buf *out, const void *row)
{
    const struct slurm_row *self = row;
    if (self->one_task) {
        number_format(out, self->job->array->id, 0);
        buf_add_char(out, '_');
        number_format(out, self->task, 0);
    } else {
        slurm_format_job_id(out, self->job);
    }
    add_step_id(out, self->step);
}

void slurm_print_raw_id(struct buf *out, const void *row)
{
    number_format(out, job_of(row)->id, 0);
    add_step_id(out, as_row(row)->step);
}

void slurm_print_name(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->step ? as_row(row)->step->name : job_of(row)->request->name);
}

static void add_name_or_number(struct buf *out, const char *name, uint32_t id)
{
    if (*name)
        buf_add_text(out, name);
    else
        number_format(out, id, 0);
}

void slurm_print_user(struct buf *out, const void *row)
{
    add_name_or_number(out, job_of(row)->owner->user_name, job_of(row)->owner->uid);
}

void slurm_print_group(struct buf *out, const void *row)
{
    add_name_or_number(out, job_of(row)->owner->group_name, job_of(row)->owner->gid);
}

void slurm_print_partition(struct buf *out, const void *row)
{
    if (as_row(row)->partition)
        buf_add_text(out, as_row(row)->partition);
    else
        slurm_format_partitions(out, job_of(row));
}

void slurm_print_nodes(struct buf *out, const void *row)
{
    const Placement *placement = job_of(row)->placement;
    const struct slurm_step *step = as_row(row)->step;
    if (step && step->record)
        slurm_format_step_nodes(out, step->record);
    else if (placement && (step || placement->n_shares == 1)) /* the script is on the first */
        buf_add_text(out, placement->shares[0]->node);
    else
        placement_format_nodes(out, placement);
}

/* NULL if the job was listed without that part of its request. */
static const void *find_member(const void *row, const struct slurm_source *source)
{
    const JobRequest *request = job_of(row)->request;
    if (source->part == IN_BATCH && !request->batch)
        return NULL;
    return request_member(request, source->part, source->offset);
}

void slurm_print_text(struct buf *out, const void *row, const void *source)
{
    char *const *text = find_member(row, source);
    buf_add_text(out, text && **text ? *text : ((const struct slurm_source *)source)->absent);
}

void slurm_print_count(struct buf *out, const void *row, const void *source)
{
    const uint32_t *count = find_member(row, source);
    slurm_format_count(out, count ? *count : 0, ((const struct slurm_source *)source)->absent);
}

void slurm_print_stream(struct buf *out, const void *row, const void *stream)
{
    Job job = *job_of(row);
    ArrayPart array;
    AUTO_BUF struct buf task = {0};
    if (as_row(row)->one_task) {
        number_format(&task, as_row(row)->task, 0);
        array = *job.array;
        array.tasks = task.data;
        job.array = &array;
    }
    dialect_stream_path(out, &job, *(const enum job_stream *)stream);
}

void slurm_print_cluster(struct buf *out, const void *row)
{
    buf_add_text(out, as_row(row)->view->cluster);
}

int64_t slurm_id_rank(const void *row)
{
    const Job *job = job_of(row);
    uint64_t task = slurm_is_folded(job) ? FOLDED_TASKS_RANK : job_first_task(job);
    if (as_row(row)->one_task)
        task = as_row(row)->task;
    uint64_t id = job_number(job);
    return (int64_t)(id * (FOLDED_TASKS_RANK + 1) + task);
}

int64_t slurm_raw_id(const void *row)
{
    return (int64_t)job_of(row)->id;
}

int64_t slurm_nice(const void *row)
{
    return job_of(row)->request->nice;
}

int64_t slurm_restarts(const void *row)
{
    return job_of(row)->attempt;
}

int64_t slurm_uid(const void *row)
{
    return job_of(row)->owner->uid;
}

int64_t slurm_gid(const void *row)
{
    return job_of(row)->owner->gid;
}

int64_t slurm_priority(const void *row)
{
    return job_of(row)->priority;
}

int64_t slurm_cpu_count(const void *row)
{
    return (int64_t)slurm_row_size(row).cpus;
}

int64_t slurm_node_count(const void *row)
{
    return (int64_t)slurm_row_size(row).nodes;
}

int64_t slurm_task_count(const void *row)
{
    return (int64_t)slurm_row_size(row).tasks;
}
