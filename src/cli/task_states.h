/* task_states.h - how each task of a step is doing, and srun's messages about that. */
#ifndef CLI_TASK_STATES_H
#define CLI_TASK_STATES_H

#include <stdbool.h>

#include "model/step.pb-c.h"
#include "model/tree.pb-c.h"

struct task_states;

/* The step must outlast it. task_states_free accepts NULL. */
struct task_states *task_states_new(const Step *step);
void task_states_free(struct task_states *tasks);

void task_states_node_started(struct task_states *tasks, uint32_t node);

/* A bad end is kept for task_states_report, unless it was expected. */
void task_states_task_ended(struct task_states *tasks, const TaskExit *exit, bool expected);

/* Tells of the ends that were kept, with one line for the tasks of a node that ended alike. */
void task_states_report(struct task_states *tasks);

/* One line for each state that tasks are in. */
void task_states_show(const struct task_states *tasks);

#endif
