/* rows.h - jobs as PBS lists them: an array is one row, unless its tasks are asked for. */
#ifndef DIALECT_PBS_ROWS_H
#define DIALECT_PBS_ROWS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "model/job.pb-c.h"

struct pbs_view {
    Dialect flavour;
    const char *server;
    int64_t now_ms;
};

enum pbs_row_kind {
    PBS_JOB,
    PBS_ARRAY,
    PBS_TASK,
};

/* It points to its records. */
struct pbs_row {
    enum pbs_row_kind kind;
    char state;
    uint32_t task;
    const Job *job;    /* of an array, the record that stands for it */
    Job *const *parts; /* all of an array's records */
    size_t part_count;
    const Outcome *used; /* so far, if the nodes of a running job were asked */
};

/* The row of the job or array that sorted `jobs` start with. It takes up `part_count` of them. */
struct pbs_row pbs_first_row(const struct pbs_view *view, Job *const *jobs, size_t count);

/* Calls `take` for the array's tasks that are among `tasks`, or for all if that is empty. */
typedef void pbs_row_fn(void *context, const struct pbs_row *row);
void pbs_each_task(const struct pbs_view *view, const struct pbs_row *array, const char *tasks,
                   pbs_row_fn *take, void *context);

struct pbs_task_counts {
    size_t waiting;
    size_t running;
    size_t ended;
};

struct pbs_task_counts pbs_count_tasks(const struct pbs_row *array);

bool pbs_row_has_ended(const struct pbs_row *row);

/* Whether it has, or had, nodes of its own. */
bool pbs_row_is_placed(const struct pbs_row *row);

void pbs_add_row_id(struct buf *out, const struct pbs_view *view, const struct pbs_row *row);
void pbs_add_row_name(struct buf *out, const struct pbs_view *view, const struct pbs_row *row);
const char *pbs_queue_of(const Job *job);
int64_t pbs_cpu_seconds(const struct pbs_row *row);

/* The nodes that it asks for; for Pro, its chunks. */
uint64_t pbs_count_parts(const struct pbs_view *view, const Resources *resources);

/* "n1/0-3+n2/0-3" for Torque, and "n1/0*4+n2/0*4" for Pro. */
void pbs_add_hosts(struct buf *out, const struct pbs_view *view, const Placement *placement);

/* Why it waits, or how it ended; nothing if there is nothing to say. */
void pbs_add_comment(struct buf *out, const struct pbs_row *row);

/* How many rows are in each state, by its letter. */
struct pbs_state_counts {
    size_t of[128];
    size_t unfinished;
};

void pbs_count_row(struct pbs_state_counts *counts, const struct pbs_row *row);

#endif
