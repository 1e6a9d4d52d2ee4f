/* usage_fields.h - the fields of sstat. Their rows are struct slurm_usage_row. */
#ifndef DIALECT_SLURM_USAGE_FIELDS_H
#define DIALECT_SLURM_USAGE_FIELDS_H

#include "dialect/slurm/columns.h"
#include "model/dial.pb-c.h"

struct slurm_node_usage {
    char *node;
    const StepUsage *usage;
};

/* One step, on at least one node. It owns nothing. */
struct slurm_usage_row {
    const Job *job;
    const struct slurm_node_usage *nodes;
    size_t node_count;
    bool unconverted;
};

extern const struct slurm_fields slurm_usage_fields;

#endif
