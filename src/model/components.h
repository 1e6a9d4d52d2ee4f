/* components.h - heterogeneous jobs: one record, with a chunk for each component.
 *
 * The views below let what reads a plain job read a component. They borrow from what they show,
 * and whatever else they need lives in the arena.
 */
#ifndef MODEL_COMPONENTS_H
#define MODEL_COMPONENTS_H

#include "base/arena.h"
#include "model/step.pb-c.h"

/* 0 for a job that is not heterogeneous; else at least 2. */
size_t components_count(const Resources *resources);

/* The licences are shown as the first component's. */
Resources component_resources(const Resources *resources, size_t position);

/* It has the job's id plus its position. What the job as a whole used is shown by the first. */
Job *component_view(const Job *job, size_t position, struct arena *arena);

/* The id of the record that a job or a view comes from. */
uint64_t component_record_id(const Job *job);

/* The part of a step that is in the component of the view. NULL if none is. */
Step *component_step_view(const Step *step, const Job *view, struct arena *arena);

/* A part with the shape of a plain step. */
StepPart *step_part_new(const StepRequest *request, uint32_t component, struct arena *arena);

/* The part that has the task; NULL if the step has no parts. */
const StepPart *step_part_of_rank(const Step *step, uint32_t rank);

uint32_t step_cpus_of_rank(const Step *step, uint32_t rank);

#endif
