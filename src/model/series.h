/* series.h - an attempt's CPU time and memory, step by step, in a bounded size.
 *
 * When the steps run out, each two become one. A zeroed series is empty.
 */
#ifndef MODEL_SERIES_H
#define MODEL_SERIES_H

#include "model/series.pb-c.h"

enum {
    SERIES_FIRST_STEP_MS = 5000,
    SERIES_MOST_STEPS = 120,
};

struct series {
    uint32_t doublings;
    int64_t length_ms;
    uint64_t cpu_ms[SERIES_MOST_STEPS];
    uint64_t memory_kib[SERIES_MOST_STEPS];
};

int64_t series_step_ms(const struct series *series);
size_t series_steps(const struct series *series);

/* Lengthens it. The CPU time, which was used since its former end, is spread evenly. */
void series_extend(struct series *series, int64_t length_ms, uint64_t cpu_ms, uint64_t memory_kib);

/* Adds what another node of the attempt used. NULL, or a malformed one, adds nothing. */
void series_add(struct series *sum, const Series *more);

/* It points into the series. */
Series series_view(struct series *series);

#endif
