/* obstacles.h - all that keeps a job waiting, in the queue or out of it. */
#ifndef CORE_WHY_OBSTACLES_H
#define CORE_WHY_OBSTACLES_H

#include "core/state.h"

/* Fills in the obstacles, reserved_ms and overdue_ms, for the first of `tasks` that the waiting
 * record has, or its first if that is empty. They live in the arena, and point into the core until
 * the next event. Of other jobs they hold only what a listing shows. */
void obstacles_find(struct core *core, struct job *job, const struct indexset *tasks,
                    struct arena *arena, Explanation *explanation);

/* The first of that kind, or NULL. */
const Obstacle *obstacles_look_up(const Explanation *explanation, Obstacle__Kind kind);

/* For its own files. */
struct finding {
    struct core *core;
    struct job *job;
    struct arena *arena;
    Explanation *explanation;
};

Obstacle *finding_add(const struct finding *finding, Obstacle__Kind kind);

/* NULL for NULL. */
OtherJob *finding_describe(const struct finding *finding, const struct job *other);

/* The file systems that narrow its nodes, and those that are not mounted on them. */
void finding_tell_storage(const struct finding *finding);

/* What the scheduler has against a job that has a shape. */
void finding_ask_scheduler(const struct finding *finding);

#endif
