/* gpu_variables.h - the variables that tell a script, a step or a task which GPUs are its own. */
#ifndef DIALECT_SLURM_GPU_VARIABLES_H
#define DIALECT_SLURM_GPU_VARIABLES_H

#include "base/buf.h"
#include "model/gpus.h"

struct gpu_view {
    const Confinement *confinement; /* for the node's GPUs; may be NULL */
    gpu_set held;                   /* by the job, or the step, on this node */
    gpu_set usable;                 /* by this process: the same, or a task's part of them */
    bool others_denied;             /* the kernel keeps it from the device files of the rest */
    bool of_step;
};

/* Appends NAME=value strings, each ended by a NUL: CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER,
 * SLURM_GPUS_ON_NODE, and SLURM_JOB_GPUS or SLURM_STEP_GPUS. Nothing on a node with no GPU. */
void gpu_variables_add(struct buf *out, const struct gpu_view *view);

/* Whether NAME=value picks GPUs, so that an inherited copy would be about other ones. */
bool gpu_variables_include(const char *entry);

#endif
