/* queue_fields.h - the fields of squeue. Their rows are struct slurm_row. */
#ifndef DIALECT_SLURM_QUEUE_FIELDS_H
#define DIALECT_SLURM_QUEUE_FIELDS_H

#include "dialect/slurm/row.h"

extern const struct slurm_fields slurm_queue_job_fields;
extern const struct slurm_fields slurm_queue_step_fields;

#endif
