#include "shepherd/sampler.h"

enum {
    UNMEASURED_MS = 3000,
    LONGEST_PERIOD_MS = 8 * SERIES_FIRST_STEP_MS,
};

/* A node's shepherds all wake together, and so share one census. */
static int64_t tick_after(const struct sampler *sampler, int64_t now_ms)
{
    int64_t period_ms = LESSER(series_step_ms(&sampler->series), LONGEST_PERIOD_MS);
    return (now_ms / period_ms + 1) * period_ms;
}

void sampler_begin(struct sampler *sampler, int64_t now_ms)
{
    sampler->began_ms = now_ms;
    sampler->due_ms = tick_after(sampler, now_ms + UNMEASURED_MS);
}

/* A process that is reaped while the others are read can make the sum fall for a moment. */
static void note(struct sampler *sampler, struct consumption now, int64_t now_ms)
{
    now.cpu_ms = GREATER(now.cpu_ms, sampler->last.cpu_ms);
    series_extend(&sampler->series, now_ms - sampler->began_ms, now.cpu_ms - sampler->last.cpu_ms,
                  now.memory_kib);
    sampler->last = now;
}

int64_t sampler_keep_time(struct sampler *sampler, struct containment *containment, int64_t now_ms)
{
    if (now_ms >= sampler->due_ms) {
        note(sampler, containment_consumption(containment), now_ms);
        sampler->due_ms = tick_after(sampler, now_ms);
    }
    return sampler->due_ms;
}

void sampler_finish(struct sampler *sampler, struct containment *containment, int64_t now_ms)
{
    if (sampler->series.length_ms == 0)
        return;
    uint64_t cpu_ms = containment_consumption(containment).cpu_ms;
    note(sampler, (struct consumption){cpu_ms, sampler->last.memory_kib}, now_ms);
}

Series *sampler_series(struct sampler *sampler)
{
    sampler->view = series_view(&sampler->series);
    return sampler->view.length_ms > 0 ? &sampler->view : NULL;
}
