#include "model/series.h"

#include "base/macros.h"

enum {
    MOST_DOUBLINGS = 20 /* which is for twenty years */
};

int64_t series_step_ms(const struct series *series)
{
    return (int64_t)SERIES_FIRST_STEP_MS << series->doublings;
}

size_t series_steps(const struct series *series)
{
    return (size_t)((series->length_ms + series_step_ms(series) - 1) / series_step_ms(series));
}

static void thin(struct series *series)
{
    struct series thinned = {series->doublings + 1, series->length_ms};
    for (size_t i = 0; i < SERIES_MOST_STEPS; i++) {
        thinned.cpu_ms[i / 2] += series->cpu_ms[i];
        thinned.memory_kib[i / 2] = GREATER(thinned.memory_kib[i / 2], series->memory_kib[i]);
    }
    *series = thinned;
}

void series_extend(struct series *series, int64_t length_ms, uint64_t cpu_ms, uint64_t memory_kib)
{
    length_ms = GREATER(length_ms, series->length_ms + 1);
    while (length_ms > series_step_ms(series) * SERIES_MOST_STEPS)
        thin(series);
    int64_t step_ms = series_step_ms(series);
    while (series->length_ms < length_ms) {
        int64_t at = series->length_ms / step_ms;
        int64_t end_ms = LESSER((at + 1) * step_ms, length_ms);
        double part =
            (double)(end_ms - series->length_ms) / (double)(length_ms - series->length_ms);
        uint64_t used_ms = (uint64_t)((double)cpu_ms * part);
        series->cpu_ms[at] += used_ms;
        series->memory_kib[at] = GREATER(series->memory_kib[at], memory_kib);
        cpu_ms -= used_ms;
        series->length_ms = end_ms;
    }
}

void series_add(struct series *sum, const Series *more)
{
    if (!more || more->doublings > MOST_DOUBLINGS || more->length_ms < 0)
        return;
    struct series other = {more->doublings, more->length_ms};
    if (other.length_ms > series_step_ms(&other) * SERIES_MOST_STEPS ||
        more->n_cpu_ms != series_steps(&other) || more->n_memory_kib != more->n_cpu_ms)
        return;
    for (size_t i = 0; i < more->n_cpu_ms; i++) {
        other.cpu_ms[i] = more->cpu_ms[i];
        other.memory_kib[i] = more->memory_kib[i];
    }
    while (sum->doublings != other.doublings)
        thin(sum->doublings < other.doublings ? sum : &other);
    sum->length_ms = GREATER(sum->length_ms, other.length_ms);
    for (size_t i = 0; i < SERIES_MOST_STEPS; i++) {
        sum->cpu_ms[i] += other.cpu_ms[i];
        sum->memory_kib[i] += other.memory_kib[i];
    }
}

Series series_view(struct series *series)
{
    Series view = SERIES__INIT;
    view.doublings = series->doublings;
    view.length_ms = series->length_ms;
    view.n_cpu_ms = view.n_memory_kib = series_steps(series);
    view.cpu_ms = series->cpu_ms;
    view.memory_kib = series->memory_kib;
    return view;
}
