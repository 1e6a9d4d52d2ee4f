/* job.h - what a PBS job finds on its nodes, beyond dialect/dialect.h. */
#ifndef DIALECT_PBS_JOB_H
#define DIALECT_PBS_JOB_H

#include "dialect/dialect.h"

/* The command by which MPI launchers reach the job's other nodes. */
#define PBS_REMOTE_SHELL "pbs_tmrsh"

/* From pbsdsh to its tasks: the line of the node file that the first of them is for. */
#define PBS_FIRST_TASK_VARIABLE "DROVER_FIRST_TASK"

/* The variables that steer no launcher, for a job whose #PBS lines sbatch has read. */
void pbs_add_plain_variables(const struct dialect_facts *facts, struct variables *variables);

/* Calls `take` for the lines of the placed job's node file, in order, a run of them at a time. */
typedef void pbs_lines_fn(void *context, const char *node, uint64_t lines);
void pbs_list_node_file(const Job *job, pbs_lines_fn *take, void *context);

#endif
