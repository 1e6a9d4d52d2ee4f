/* lookup.h - the records that a JobRef stands for. */
#ifndef CORE_JOBS_LOOKUP_H
#define CORE_JOBS_LOOKUP_H

#include "core/state.h"

/* Appends them, and fills the empty set `tasks` with those that the reference names, if any. Gives
 * ERR_NO_SUCH_JOB if there are none. */
MUST_USE enum err_code lookup_jobs(const struct core *core, const JobRef *ref, GPtrArray *jobs,
                                   struct indexset *tasks, struct err *err);

#endif
