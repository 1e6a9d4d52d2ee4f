/* step_request.h - what srun's options mean: a step, its plan, and outside a job the job for it. */
#ifndef DIALECT_SLURM_STEP_REQUEST_H
#define DIALECT_SLURM_STEP_REQUEST_H

#include "dialect/slurm/request.h"
#include "model/call.pb-c.h"
#include "model/tree.pb-c.h"

/* The results live in the options' arena. */
struct slurm_step_request {
    struct slurm_request job; /* first, since translations are given this */
    uint64_t job_id;          /* 0 if the step needs a job of its own */
    StepRequest *step;
    /* Without what depends on the step that is granted: programs, streams and variables. */
    Plan *plan;
    int64_t wait_s; /* after the first task ends; 0 for ever */
};

/* First: reads --jobid, and forgets those inherited settings that do not hold for this step. */
MUST_USE enum err_code slurm_find_step_job(struct slurm_step_request *request, struct err *err);

MUST_USE enum err_code slurm_build_step(struct slurm_step_request *request, struct err *err);

/* Forgets the memory and GPUs that came from variables, for a step too small to have all that its
 * job asked for. False if there were none. */
bool slurm_forget_inherited_amounts(struct slurm_job_options *options);

/* Forgets all that came from the variables of a job. */
void slurm_forget_job_variables(struct slurm_job_options *options);

/* Adds to the plan what follows from the granted step and from srun's own environment. */
MUST_USE enum err_code slurm_complete_plan(struct slurm_step_request *request,
                                           const StepGranted *granted, struct err *err);

MUST_USE enum err_code slurm_read_x11(const struct slurm_job_options *options, X11Nodes *nodes,
                                      struct err *err);

#endif
