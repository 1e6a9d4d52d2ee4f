/* forecast.h - when jobs would start, one after another, if every job ran to its time limit. */
#ifndef SCHED_FORECAST_H
#define SCHED_FORECAST_H

#include "sched/place.h"

struct forecast;

/* It works on a copy of the pool. `usable` must outlive it. The caller owns the result. */
struct forecast *forecast_new(const struct pool *pool, const struct bitmap *usable, int64_t now_ms);
void forecast_free(struct forecast *forecast);

/* Says when a running job gives something back. An end_ms of 0, for no limit, means in a year. */
void forecast_release(struct forecast *forecast, size_t node, struct amount amount, int64_t end_ms);
void forecast_release_licence(struct forecast *forecast, struct demand_licence licence,
                              int64_t end_ms);

/* Books the job no earlier than the one before it, and gives its start; 0 if it never fits. */
int64_t forecast_start(struct forecast *forecast, const struct demand *demand, int64_t earliest_ms,
                       struct seating *seating);

#endif
