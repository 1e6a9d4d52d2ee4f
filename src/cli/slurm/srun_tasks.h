/* srun_tasks.h - how each task of a step is doing, and srun's messages about that. */
#ifndef CLI_SLURM_SRUN_TASKS_H
#define CLI_SLURM_SRUN_TASKS_H

#include <stdbool.h>

#include "model/step.pb-c.h"
#include "model/tree.pb-c.h"

struct srun_tasks;

/* The step must outlast it. srun_tasks_free accepts NULL. */
struct srun_tasks *srun_tasks_new(const Step *step);
void srun_tasks_free(struct srun_tasks *tally);

void srun_tasks_node_started(struct srun_tasks *tally, uint32_t node);

/* A bad end is kept for srun_tasks_report, unless it was expected. */
void srun_tasks_one_ended(struct srun_tasks *tally, const TaskExit *exit, bool expected);

/* Tells of the ends that were kept, with one line for the tasks of a node that ended alike. */
void srun_tasks_report(struct srun_tasks *tally);

/* One line for each state that tasks are in. */
void srun_tasks_show_states(const struct srun_tasks *tally);

#endif
