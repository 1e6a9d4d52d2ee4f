/* predecessors.h - dependencies that are asked for loosely, made into terms on jobs that exist. */
#ifndef CORE_JOBS_PREDECESSORS_H
#define CORE_JOBS_PREDECESSORS_H

#include "core/state.h"

/* Who is to wait. */
struct successor {
    const Owner *owner;
    uint64_t id;        /* of it or its array, which no pattern matches; 0 for a new job */
    uint32_t task_step; /* 0 unless it is an array */
};

/* Settles the terms that are `loose`, and leaves the others as they are. The result is `asked`
 * itself, or lives in the arena. It stops soon after LIMIT_DEPENDENCIES terms. */
const Dependencies *predecessors_find(const struct core *core, const Dependencies *asked,
                                      struct successor successor, struct arena *arena);

#endif
