/* time_units.h - the usual lengths of time. A day is 24 hours, whatever the clocks do. */
#ifndef BASE_TIME_UNITS_H
#define BASE_TIME_UNITS_H

#include <stdint.h>
#include <time.h>

#include "base/macros.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
    WEEK_S = 7 * DAY_S,
    YEAR_S = 365 * DAY_S,
};

#define NS_PER_S INT64_C(1000000000)
#define HOUR_MS (INT64_C(1000) * HOUR_S)
#define DAY_MS (INT64_C(1000) * DAY_S)
#define YEAR_MS (INT64_C(1000) * YEAR_S)

/* Of two times, either of which may be 0 for never. */
static inline int64_t sooner_ms(int64_t a_ms, int64_t b_ms)
{
    return a_ms && b_ms ? LESSER(a_ms, b_ms) : a_ms + b_ms;
}

/* The fraction is never negative, even before 1970. */
static inline struct timespec timespec_of_ns(int64_t time_ns)
{
    int64_t fraction = (time_ns % NS_PER_S + NS_PER_S) % NS_PER_S;
    return (struct timespec){(time_ns - fraction) / NS_PER_S, fraction};
}

#endif
