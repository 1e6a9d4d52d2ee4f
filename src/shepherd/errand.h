/* errand.h - running one of Drover's own jobs. It is drover-fs in place of a script, and the end of
 * what it prints goes back with its outcome, so that it can be read wherever the controller can. */
#ifndef SHEPHERD_ERRAND_H
#define SHEPHERD_ERRAND_H

#include "base/arena.h"
#include "base/err.h"
#include "model/agent.pb-c.h"
#include "shepherd/node.h"

/* In the job's process, as its owner, with the log on standard output. Returns only if it fails. */
enum err_code errand_become(const Launch *launch, const struct node *node, struct err *err);

/* Fills in the outcome's log, and for a failure the explanation. Both live in the arena. */
void errand_read_log(int log, Ended *ended, struct arena *arena);

#endif
