/* redirect.h - where a plan sends each stream, and the opening of its files. Streams are numbered
 * as their descriptors are. */
#ifndef TREE_REDIRECT_H
#define TREE_REDIRECT_H

#include <stdbool.h>

#include "base/err.h"
#include "dialect/slurm/pattern.h"
#include "model/tree.pb-c.h"

/* With the defaults and the terminal allowed for. Never NULL. */
const Redirect *redirect_of(const Plan *plan, int stream);

/* Whether it is a file that the nodes open. */
bool redirect_is_on_nodes(const Redirect *redirect);

/* Whether this task's stream is carried to or from the command. */
bool redirect_carries(const Redirect *redirect, uint32_t rank);

/* For a REDIRECT_FILE. Missing folders of an output file are made. The caller closes *fd. */
MUST_USE enum err_code redirect_open(const Plan *plan, int stream, const Job *job,
                                     const struct pattern_task *task, int *fd, struct err *err);

#endif
