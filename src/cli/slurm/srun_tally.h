/* srun_tally.h - how each task of a step is doing, and srun's messages about that. */
#ifndef CLI_SLURM_SRUN_TALLY_H
#define CLI_SLURM_SRUN_TALLY_H

#include <stdbool.h>

#include "model/step.pb-c.h"
#include "model/tree.pb-c.h"

struct tally;

/* The step must outlast it. tally_free accepts NULL. */
struct tally *tally_new(const Step *step);
void tally_free(struct tally *tally);

void tally_node_started(struct tally *tally, uint32_t node);

/* A bad end is kept for tally_report, unless it was expected. */
void tally_task_ended(struct tally *tally, const TaskExit *exit, bool expected);

/* Tells of the ends that were kept, with one line for the tasks of a node that ended alike. */
void tally_report(struct tally *tally);

/* One line for each state that tasks are in. */
void tally_show_states(const struct tally *tally);

#endif
