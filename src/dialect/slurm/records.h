/* records.h - jobs, steps, nodes and partitions as the "Key=value" records of scontrol show.
 *
 * Each call appends a whole record, with the control characters of users' text made harmless.
 */
#ifndef DIALECT_SLURM_RECORDS_H
#define DIALECT_SLURM_RECORDS_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/cluster.pb-c.h"
#include "model/job.pb-c.h"

struct slurm_record_style {
    bool one_line;
    bool details;
};

void slurm_add_job_record(struct buf *out, const Job *job, int64_t now_ms,
                          struct slurm_record_style style);

struct slurm_row;
void slurm_add_step_record(struct buf *out, const struct slurm_row *row,
                           struct slurm_record_style style);

struct slurm_listed_node {
    const NodeInfo *info;
    const char *partitions;  /* those that it is in */
    const char *reason_user; /* whoever gave its reason */
};

void slurm_add_node_record(struct buf *out, const struct slurm_listed_node *listed,
                           struct slurm_record_style style);

/* "cpu=2,mem=1G", of all that the node has, and of what is in use. */
void slurm_format_node_tres(struct buf *out, const NodeInfo *node);
void slurm_format_used_node_tres(struct buf *out, const NodeInfo *node);

void slurm_add_partition_record(struct buf *out, const ClusterInfo *cluster,
                                const PartitionInfo *partition, struct slurm_record_style style);

/* Turns a draft, in which a NUL ends each line, into a record. */
void slurm_add_record(struct buf *out, const struct buf *draft, struct slurm_record_style style);

/* Both end the draft's line, the first after adding to it. */
void slurm_draft_line(struct buf *draft, const char *format, ...) PRINTF_LIKE(2, 3);
void slurm_draft_end_line(struct buf *draft);

/* The text, or "(null)" if it is empty. */
const char *slurm_or_null(const char *text);

#endif
