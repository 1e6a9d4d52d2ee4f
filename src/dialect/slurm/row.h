/* row.h - a line of squeue or sacct, and the fields that the two have in common.
 *
 * A row owns nothing: its job, step and view must outlive it.
 */
#ifndef DIALECT_SLURM_ROW_H
#define DIALECT_SLURM_ROW_H

#include "dialect/dialect.h"
#include "dialect/slurm/columns.h"
#include "model/job.h"
#include "model/request_member.h"
#include "model/step.pb-c.h"

enum {
    SLURM_NEEDS_BATCH = SLURM_FIELD_OWN_FLAG,          /* a brief listing of jobs will not do */
    SLURM_NEEDS_CLUSTER = SLURM_FIELD_OWN_FLAG << 1,   /* the view must have the cluster's name */
    SLURM_NEEDS_ESTIMATES = SLURM_FIELD_OWN_FLAG << 2, /* of waiting jobs' starts */
};

/* What is the same for every row of a listing. */
struct slurm_view {
    int64_t now_ms;
    const char *cluster;
    char unit;        /* of memory; see display.h */
    bool unconverted; /* with no unit: amounts stay in the units that Slurm stores them in */
    bool clips_times; /* to the window below */
    int64_t since_ms;
    int64_t until_ms;
};

struct slurm_step {
    const char *id; /* "batch", or a number */
    const char *name;
    JobState state;
    struct job_size size;
    int64_t start_ms;
    int64_t end_ms;
    int64_t run_ms;
    const Outcome *outcome; /* NULL until it has ended */
    const Step *record;     /* NULL for the script */
};

struct slurm_row {
    const struct slurm_view *view;
    const Job *job;
    const struct slurm_step *step; /* NULL in the job's own row */
    const char *partition;         /* if set, the one of a waiting job's that the row is for */
    bool one_task;                 /* if set, the row is for just `task` of a folded record */
    uint32_t task;
};

/* The step that is the job's script, in the arena. NULL if the script was never launched. */
const struct slurm_step *slurm_batch_step(const Job *job, int64_t now_ms, struct arena *arena);

/* One that srun started, in the arena. */
const struct slurm_step *slurm_numbered_step(const Job *job, const Step *record, int64_t now_ms,
                                             struct arena *arena);

/* TIME_UNLIMITED if it has none but the job's. */
int64_t slurm_step_limit_s(const struct slurm_step *step);

/* "Block", "Cyclic" and so on; "Unknown" for the script. */
const char *slurm_step_distribution(const struct slurm_step *step);

/* When the job was first free to start, or will be; 0 if that is not known. */
int64_t slurm_eligible_ms(const Job *job);

/* These give the step's value in a step's row. */
struct job_size slurm_row_size(const struct slurm_row *row);
int64_t slurm_row_run_s(const struct slurm_row *row);

/* The unit for memory that was requested or allocated. */
char slurm_row_unit(const struct slurm_row *row);

/* For tables of fields: `row` is a struct slurm_row. */
void slurm_print_id(struct buf *out, const void *row);     /* "12_3.batch" */
void slurm_print_raw_id(struct buf *out, const void *row); /* "15.batch" */
void slurm_print_name(struct buf *out, const void *row);
void slurm_print_user(struct buf *out, const void *row);
void slurm_print_group(struct buf *out, const void *row);
void slurm_print_partition(struct buf *out, const void *row);
void slurm_print_nodes(struct buf *out, const void *row);
void slurm_print_cluster(struct buf *out, const void *row);
int64_t slurm_id_rank(const void *row); /* keeps an array's tasks together and in order */
int64_t slurm_raw_id(const void *row);
int64_t slurm_nice(const void *row);
int64_t slurm_restarts(const void *row);
int64_t slurm_uid(const void *row);
int64_t slurm_gid(const void *row);
int64_t slurm_priority(const void *row);
int64_t slurm_cpu_count(const void *row);
int64_t slurm_node_count(const void *row);
int64_t slurm_task_count(const void *row);

/* For a field that is just a text of the request, or a count or switch of it, as in
 * SLURM_TEXT(JobRequest, wckey, ""). `absent` stands for an empty text, or for 0. Neither compiles
 * for a member of another type. */
/* clang-format off */
#define SLURM_TEXT(type, member, absent) \
    .print_detail = _Generic(((type *)NULL)->member, char *: slurm_print_text), \
    .detail = SLURM_SOURCE(type, member, absent)
#define SLURM_COUNT(type, member, absent) \
    .print_detail = _Generic(((type *)NULL)->member, uint32_t: slurm_print_count, \
                             protobuf_c_boolean: slurm_print_count), \
    .detail = SLURM_SOURCE(type, member, absent)
#define SLURM_SOURCE(type, member, absent) \
    &(const struct slurm_source){ \
        _Generic((type *)NULL, JobRequest *: IN_REQUEST, Resources *: IN_RESOURCES, \
                 Chunk *: IN_CHUNK, Batch *: IN_BATCH), \
        offsetof(type, member), absent}

/* For the path of one of the job's files, as in SLURM_STREAM(slurm_print_stream, JOB_STDOUT). */
#define SLURM_STREAM(print, stream) .print_detail = (print), .detail = &(const enum job_stream){stream}
/* clang-format on */

struct slurm_source {
    enum request_part part;
    size_t offset;
    const char *absent;
};

void slurm_print_text(struct buf *out, const void *row, const void *source);
void slurm_print_count(struct buf *out, const void *row, const void *source);
void slurm_print_stream(struct buf *out, const void *row, const void *stream);

static inline const struct slurm_row *as_row(const void *row)
{
    return row;
}

static inline const Job *job_of(const void *row)
{
    return as_row(row)->job;
}

#endif
