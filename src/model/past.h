/* past.h - what makes a job from another workload manager sound, and its record here. */
#ifndef MODEL_PAST_H
#define MODEL_PAST_H

#include "base/arena.h"
#include "base/err.h"
#include "model/past.pb-c.h"

#define PAST_LARGEST_ID (UINT64_C(1) << 40)

/* Of one call. */
enum {
    PAST_MOST_JOBS = 500,
    PAST_MOST_NODES = 100000,
};

/* Gives the number of nodes that it ran on. */
MUST_USE enum err_code past_check(const PastJob *past, size_t *node_count, struct err *err);

/* Of one that is sound. What it held is spread evenly over its nodes. The record is in the arena,
 * and points into `past`. */
Job *past_record(const PastJob *past, struct arena *arena);

#endif
