/* task.h - what a task of a step executes, and with which variables. */
#ifndef DIALECT_SLURM_TASK_H
#define DIALECT_SLURM_TASK_H

#include "base/err.h"
#include "base/variables.h"
#include "model/tether.pb-c.h"
#include "model/tree.pb-c.h"

struct task_facts {
    const StepSetup *setup;
    const Plan *plan;
    size_t local; /* the task's number among those of this node */
};

/* Both are for the task's own process, once it is in its working directory. */

/* Fills an empty set with what srun sent, the job's, step's and task's SLURM_* variables, those of
 * setup->variables, PWD, and those for MPI launchers. The caller then sees to those of MPI
 * wire-up, GPUs and CPU binding. */
void task_fill_variables(const struct task_facts *facts, struct variables *variables);

/* The last thing before execvp: writes the job's host files, puts the site's modules or the step's
 * container around the NULL-ended *arguments, and may change the variables. */
MUST_USE enum err_code task_wrap_command(const struct task_facts *facts, char ***arguments,
                                         struct variables *variables, struct err *err);

#endif
