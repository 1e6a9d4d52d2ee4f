/* duration.h - lengths of time, in seconds. */
#ifndef BASE_DURATION_H
#define BASE_DURATION_H

#include <stdint.h>

#include "base/buf.h"
#include "base/err.h"

/* A century. Longer ones are refused, so that sums of instants and durations cannot overflow. */
#define DURATION_LONGEST_S INT64_C(3153600000)

/* The clock forms M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. Fields may overflow, as in 0:90:00. */
MUST_USE enum err_code duration_parse_clock(const char *text, int64_t *seconds, struct err *err);

/* Forms that can be read only one way: "90s", "15m", "1.5h", "7d", "2w", "1h30m", and the clock
 * forms with days or with all of H:M:S. "90" and "12:00" are refused, with the ways to say them. */
MUST_USE enum err_code duration_parse(const char *text, int64_t *seconds, struct err *err);

/* "5:00", "1:30:00", "1-02:00:00". */
void duration_format_short(struct buf *out, int64_t seconds);

/* "00:05:00", "01:30:00", "1-02:00:00". */
void duration_format_full(struct buf *out, int64_t seconds);

#endif
