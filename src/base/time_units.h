/* time_units.h - the usual lengths of time. A day is 24 hours, whatever the clocks do. */
#ifndef BASE_TIME_UNITS_H
#define BASE_TIME_UNITS_H

#include <stdint.h>

#include "base/macros.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    WEEK_S = 7 * DAY_S,
    YEAR_S = 365 * DAY_S,
};

#define HOUR_MS (INT64_C(1000) * HOUR_S)
#define DAY_MS (INT64_C(1000) * DAY_S)
#define YEAR_MS (INT64_C(1000) * YEAR_S)

/* Of two times, either of which may be 0 for never. */
static inline int64_t sooner_ms(int64_t a_ms, int64_t b_ms)
{
    return a_ms && b_ms ? LESSER(a_ms, b_ms) : a_ms + b_ms;
}

#endif
