/* variables.h - the environment and arguments that a script starts with.
 *
 * Vectors end with NULL, live in the arena, and point into the launch.
 */
#ifndef SHEPHERD_VARIABLES_H
#define SHEPHERD_VARIABLES_H

#include "base/variables.h"
#include "model/agent.pb-c.h"
#include "shepherd/containment.h"
#include "shepherd/node.h"

/* Fills an empty set, in the script's own process, once that is in the job's folder, and writes
 * the files that they name. */
MUST_USE enum err_code variables_of_script(const Launch *launch, const struct node *node,
                                           const struct containment *containment,
                                           const char *script_path, struct variables *variables,
                                           struct err *err);

/* What a step's tasks or a login get from the node, with the job's own unless `launch` is NULL. */
char **variables_of_node(const struct containment *containment, const struct node *node,
                         const Launch *launch, struct arena *arena, size_t *count);

char **variables_arguments(const Launch *launch, char *script_path, struct arena *arena);

#endif
