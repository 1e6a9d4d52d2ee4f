/* dependencies.h - judging the jobs that a job waits for. */
#ifndef CORE_DEPENDENCIES_H
#define CORE_DEPENDENCIES_H

#include "core/state.h"

/* Checks a caller's terms, and gives them undecided, in the arena; NULL if there are none. `job` is
 * the job that is to have them, if it exists already. */
MUST_USE enum err_code dependencies_admit(const struct core *core, const Dependencies *asked,
                                          const struct job *job, struct arena *arena,
                                          Dependencies **admitted, struct err *err);

/* Both do nothing if it is done already. Terms are judged at the next settling of the watches. */
void dependencies_watch(struct core *core, struct job *job);
void dependencies_unwatch(struct core *core, struct job *job);

/* On all the terms of a waiting job. If they are met, a delay may run until *ready_ms. */
Verdict dependencies_verdict(struct job *job, int64_t *ready_ms);

#endif
