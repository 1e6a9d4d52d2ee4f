/* sacct.h - the jobs in the output of `sacct -P`, whether Slurm's or Drover's. */
#ifndef JOBLOG_SACCT_H
#define JOBLOG_SACCT_H

#include <stdint.h>

#include "joblog/lines.h"
#include "joblog/sacct_row.h"
#include "joblog/skips.h"

/* One attempt of a job. A number is 0 if the log does not give it. */
struct sacct_record {
    const char *cells[SACCT_COLUMNS]; /* NULL where there is no such column */
    size_t line;
    const char *id;
    int64_t submit_s;
    int64_t eligible_s;
    int64_t start_s;
    int64_t end_s;
    int64_t run_s; /* -1 if it is not known */
    int64_t limit_s;
    uint32_t nodes;
    uint32_t cpus;
    uint32_t gpus;
    uint64_t memory_mib;
};

/* Never NULL. */
const char *sacct_cell(const struct sacct_record *record, enum sacct_column column);

bool sacct_has_ended(const struct sacct_record *record);
bool sacct_has_started(const struct sacct_record *record);

/* The record is only lent. */
typedef enum err_code sacct_visit_fn(void *context, const struct sacct_record *record,
                                     struct err *err);

/* `first` is the header, which was last taken from `lines`. Steps, and lines that are of no use, go
 * to `skips`. */
MUST_USE enum err_code sacct_visit(struct lines *lines, const char *first, struct skips *skips,
                                   sacct_visit_fn *visit, void *context, struct err *err);

#endif
