/* placement_runs.h - a placement as it travels in a Launch.
 *
 * Each of a job's nodes is sent all of it, so in full a wide job would cost the controller the
 * square of its width. Neighbouring shares that differ only in their nodes become one, whose node
 * is a host list, and likewise pieces. Results live in the arena, and point into what was given.
 */
#ifndef MODEL_PLACEMENT_RUNS_H
#define MODEL_PLACEMENT_RUNS_H

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"

Placement *placement_fold(const Placement *whole, struct arena *arena);

/* One that is not folded comes out the same. */
MUST_USE enum err_code placement_unfold(const Placement *folded, struct arena *arena,
                                        Placement **whole, struct err *err);

#endif
