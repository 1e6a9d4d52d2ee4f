/* gauge.h - how often, and for how long, the controller schedules, commits and takes calls.
 *
 * Only for the event loop's thread.
 */
#ifndef CONTROLLER_GAUGE_H
#define CONTROLLER_GAUGE_H

#include "base/arena.h"
#include "model/statistics.pb-c.h"

struct gauge;

/* The caller owns the result. */
struct gauge *gauge_new(void);
void gauge_free(struct gauge *gauge);
void gauge_reset(struct gauge *gauge);

void gauge_note_cycle(struct gauge *gauge, int64_t took_us);
void gauge_note_commit(struct gauge *gauge, size_t changes, int64_t took_us);
void gauge_note_call(struct gauge *gauge, uint32_t kind, uint32_t uid, int64_t took_us);

/* Adds its part to what the core has filled in. */
void gauge_read(const struct gauge *gauge, Statistics *statistics, struct arena *arena);

#endif
