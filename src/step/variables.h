/* variables.h - the environment that a task starts with: a list of NAME=value strings. */
#ifndef STEP_VARIABLES_H
#define STEP_VARIABLES_H

#include <sys/types.h>

#include "base/strlist.h"
#include "model/gpus.h"
#include "step/place.h"

/* Fills an empty list with the command's variables, and then those of the node and the task. */
void variables_for_task(struct strlist *list, const struct place *place, size_t local, pid_t pid,
                        gpu_set gpus);

/* Replaces any of the same name. An entry with no equals sign only removes them. */
void variables_set(struct strlist *list, const char *entry);

#endif
