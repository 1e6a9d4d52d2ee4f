/* prospects.h - the waiting jobs as a forecast sees them. */
#ifndef CORE_WHY_PROSPECTS_H
#define CORE_WHY_PROSPECTS_H

#include "core/state.h"
#include "sched/forecast/snapshot.h"

/* The caller releases the result. `count` is how many waiting jobs are in it. */
struct snapshot *prospects_snapshot(struct core *core, size_t *count);

/* A waiting job as a forecast sees it, in the arena; false if its start cannot be foreseen, as when
 * it is held. For a what-if, put another shape, or other terms or times, in it. */
bool prospects_describe(struct core *core, struct job *job, struct arena *arena,
                        struct prospect *prospect);

/* For a job that has been admitted, but is not to be added. False as for prospects_describe. */
bool prospects_describe_new(struct core *core, const Job *record, struct shape *shape,
                            struct arena *arena, struct prospect *prospect);

/* For a waiting job that has been admitted with this record and shape in place of its own. */
bool prospects_describe_changed(struct core *core, const struct job *job, const Job *record,
                                struct shape *shape, struct arena *arena,
                                struct prospect *prospect);

#endif
