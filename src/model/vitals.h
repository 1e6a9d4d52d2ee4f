/* vitals.h - what the controller and `drover doctor` both work out from Vitals. */
#ifndef MODEL_VITALS_H
#define MODEL_VITALS_H

#include <stdint.h>

enum {
    VITALS_MOST_PEOPLE = 1000 /* in one Examine */
};

/* How far ahead a clock must at least be, if it read `clock_ms` at some moment between two readings
 * of ours. So a slow answer is never taken for skew. Negative if it is behind. */
int64_t vitals_least_skew_ms(int64_t clock_ms, int64_t before_ms, int64_t after_ms);

#endif
