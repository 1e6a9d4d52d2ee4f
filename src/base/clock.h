/* clock.h - the two clocks. The core and the scheduler use neither: they are told the time. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

/* Milliseconds since 1970 UTC, for instants. It can step either way. */
int64_t clock_wall_ms(void);

/* Milliseconds since some moment of this boot, for durations. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);

void clock_sleep_ms(int64_t duration_ms);

#endif
