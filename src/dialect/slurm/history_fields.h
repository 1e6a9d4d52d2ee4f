/* history_fields.h - the fields of sacct. Their rows are struct slurm_row. */
#ifndef DIALECT_SLURM_HISTORY_FIELDS_H
#define DIALECT_SLURM_HISTORY_FIELDS_H

#include "dialect/slurm/row.h"

extern const struct slurm_fields slurm_history_fields;

/* What held the job up or kept it from running, other than its turn and its own script. */
Reason slurm_history_reason(const Job *job);

#endif
