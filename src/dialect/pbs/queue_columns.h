/* queue_columns.h - qstat's listings of one line for each queue, or for the server. */
#ifndef DIALECT_PBS_QUEUE_COLUMNS_H
#define DIALECT_PBS_QUEUE_COLUMNS_H

#include "dialect/pbs/rows.h"
#include "model/cluster.pb-c.h"

/* Of -Q and -B. `queue` is NULL for the server. */
void pbs_add_counts_header(struct buf *out, bool of_server);
void pbs_add_counts(struct buf *out, const struct pbs_view *view, const PartitionInfo *queue,
                    const struct pbs_state_counts *counts);

/* Of -q. */
void pbs_add_limits_header(struct buf *out, const struct pbs_view *view);
void pbs_add_limits(struct buf *out, const PartitionInfo *queue,
                    const struct pbs_state_counts *counts);
void pbs_add_limits_total(struct buf *out, size_t running, size_t waiting);

size_t pbs_count_running(const struct pbs_state_counts *counts);
size_t pbs_count_waiting(const struct pbs_state_counts *counts);

#endif
