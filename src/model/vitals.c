#include "model/vitals.h"

#include "base/macros.h"

int64_t vitals_least_skew_ms(int64_t clock_ms, int64_t before_ms, int64_t after_ms)
{
    clock_ms = GREATER(clock_ms, 0);
    return clock_ms > after_ms ? clock_ms - after_ms : LESSER(clock_ms - before_ms, 0);
}
