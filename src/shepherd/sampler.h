/* sampler.h - keeps the series of what a job uses on its node. A job that ends within its first
 * seconds is never measured, and has none. A zeroed sampler has not begun.
 */
#ifndef SHEPHERD_SAMPLER_H
#define SHEPHERD_SAMPLER_H

#include "model/series.h"
#include "shepherd/containment.h"

/* Its times are by the steady clock. */
struct sampler {
    int64_t began_ms;
    int64_t due_ms;
    struct consumption last;
    struct series series;
    Series view;
};

void sampler_begin(struct sampler *sampler, int64_t now_ms);

/* Takes a sample if one is due, and returns when the next is. */
int64_t sampler_keep_time(struct sampler *sampler, struct containment *containment, int64_t now_ms);

/* Once the job is empty. */
void sampler_finish(struct sampler *sampler, struct containment *containment, int64_t now_ms);

/* It points into the sampler. NULL until there is a sample. */
Series *sampler_series(struct sampler *sampler);

#endif
