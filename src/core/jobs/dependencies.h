/* dependencies.h - judging the jobs that a job waits for. */
#ifndef CORE_JOBS_DEPENDENCIES_H
#define CORE_JOBS_DEPENDENCIES_H

#include "core/state.h"

/* Checks a caller's terms, and gives them undecided, in the arena; NULL if there are none. */
MUST_USE enum err_code dependencies_admit(const struct core *core, const Dependencies *asked,
                                          struct arena *arena, Dependencies **admitted,
                                          struct err *err);

/* For admitted terms that are to go to `tasks` of an existing job; if that is empty, to all. */
MUST_USE enum err_code dependencies_check_no_cycle(const struct core *core,
                                                   const Dependencies *dependencies,
                                                   const struct job *job,
                                                   const struct indexset *tasks, struct err *err);

/* Both do nothing if it is done already. Terms are judged at the next settling of the watches. */
void dependencies_watch(struct core *core, struct job *job);
void dependencies_unwatch(struct core *core, struct job *job);

/* If it waits on dependencies, has it reviewed at the end of the next settling: once, however many
 * terms moved, and never while another job is halfway through a change. */
void dependencies_reconsider(struct core *core, struct job *job);

/* On all the terms of a waiting job. If they are met, a delay may run until *ready_ms. */
Verdict dependencies_verdict(const struct core *core, struct job *job, int64_t *ready_ms);

#endif
