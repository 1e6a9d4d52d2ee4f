/* job_hooks.h - the site's prolog and epilog, on one node of a job.
 *
 * They are told only what the controller decided, and nothing that the job's owner typed.
 */
#ifndef SHEPHERD_JOB_HOOKS_H
#define SHEPHERD_JOB_HOOKS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"
#include "model/agent.pb-c.h"
#include "shepherd/node.h"

struct prolog {
    pid_t pid;      /* of the child that runs it and keeps its time, which the caller reaps */
    int complaints; /* a pipe that holds the cause, if it failed */
};

/* The site's own, if it has one, is followed by the check of idle_gpus.h. */
bool prolog_is_needed(const Launch *launch);
MUST_USE enum err_code prolog_start(struct prolog *prolog, const Launch *launch,
                                    const struct node *node, struct err *err);

/* Once the child is reaped, with `status`. */
MUST_USE enum err_code prolog_finish(struct prolog *prolog, int status, struct err *err);

bool epilog_is_set(const Launch *launch);

/* Blocks, so it is for when the job has no process left. `outcome` may be NULL. */
MUST_USE enum err_code epilog_run(const Launch *launch, const Outcome *outcome,
                                  const struct node *node, struct err *err);

#endif
