/* pattern.h - the names of a job's files, from patterns such as "logs/%x-%4j.out".
 *
 * The calls append to `out`, and serve jobs that are still waiting: until a job has a node, %N
 * stays as it is.
 */
#ifndef DIALECT_SLURM_PATTERN_H
#define DIALECT_SLURM_PATTERN_H

#include <stdbool.h>

#include "base/buf.h"
#include "dialect/dialect.h"

void pattern_expand(struct buf *out, const char *pattern, const Job *job);

/* Whose file it is, within a step. */
struct pattern_task {
    uint32_t step;
    const char *node_name;
    uint32_t node; /* counted among the step's */
    uint32_t rank;
};

void pattern_expand_for_task(struct buf *out, const char *pattern, const Job *job,
                             const struct pattern_task *task);

/* Whether it has the symbol of any of these letters, such as "tnN". */
bool pattern_has_symbol(const char *pattern, const char *letters);

/* The file's full path, defaults included. Nothing if the job was listed without its Batch. */
void pattern_stream_path(struct buf *out, const Job *job, enum job_stream stream);

#endif
