/* timings.h - how often, and for how long, the controller schedules, commits and takes calls.
 *
 * Only for the event loop's thread.
 */
#ifndef CONTROLLER_TIMINGS_H
#define CONTROLLER_TIMINGS_H

#include "base/arena.h"
#include "model/statistics.pb-c.h"

struct timings;

/* The caller owns the result. */
struct timings *timings_new(void);
void timings_free(struct timings *timings);
void timings_reset(struct timings *timings);

void timings_note_cycle(struct timings *timings, int64_t took_us);
void timings_note_commit(struct timings *timings, size_t changes, int64_t took_us);
void timings_note_call(struct timings *timings, uint32_t kind, uint32_t uid, int64_t took_us);

/* Adds its part to what the core has filled in. */
void timings_read(const struct timings *timings, Statistics *statistics, struct arena *arena);

#endif
