/* components.h - the options of a heterogeneous job or step, which has a set for each component.
 *
 * The options' `settings` are always those of one component: outside these calls, the first.
 */
#ifndef DIALECT_SLURM_COMPONENTS_H
#define DIALECT_SLURM_COMPONENTS_H

#include "dialect/slurm/step_request.h"

/* At least 1. */
size_t slurm_component_count(const struct slurm_job_options *options);

/* Makes those of another component current. The one after the last is a new one. */
MUST_USE enum err_code slurm_turn_to_component(struct slurm_job_options *options, size_t position,
                                               struct err *err);
void slurm_turn_to_first(struct slurm_job_options *options);

/* Once all are read: gives every component the options that hold for the whole job. Refuses those
 * that components cannot differ in. */
MUST_USE enum err_code slurm_share_options(struct slurm_job_options *options, struct err *err);

/* As slurm_build_request and slurm_build_step, for all the components. */
MUST_USE enum err_code slurm_build_components(struct slurm_request *request, struct err *err);
MUST_USE enum err_code slurm_build_step_parts(struct slurm_step_request *request, struct err *err);

#endif
