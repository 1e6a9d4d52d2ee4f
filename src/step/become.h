/* become.h - what a child of drover-step does to turn into a task, or into its epilog. Its standard
 * descriptors are in place, and every signal is still blocked. */
#ifndef STEP_BECOME_H
#define STEP_BECOME_H

#include <sys/types.h>

#include "base/err.h"
#include "base/strlist.h"
#include "step/place.h"

/* Returns only if no program was executed, with the status to exit with; unless that is 0, `err`
 * says why. `wire_up` holds the task's MPI variables. */
int become_task(const struct place *place, size_t local, const struct strlist *wire_up,
                struct err *err);

int become_epilog(const struct place *place, size_t local, pid_t task, struct err *err);

#endif
