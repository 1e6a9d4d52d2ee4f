#include "core/accounts/meter.h"

#include <math.h>

#include "base/macros.h"

/* A clock that went back makes nothing grow. */
static double part_decayed(int64_t from_ms, int64_t to_ms, double life_s)
{
    return to_ms > from_ms ? -expm1((double)(from_ms - to_ms) / 1000 / life_s) : 0;
}

struct stint stint_since(struct stint stint, int64_t from_ms)
{
    stint.begin_ms = GREATER(stint.begin_ms, from_ms);
    if (stint.end_ms)
        stint.end_ms = GREATER(stint.end_ms, stint.begin_ms);
    return stint;
}

double stint_usage(const struct stint *stint, int64_t now_ms, double life_s)
{
    int64_t end_ms = stint->end_ms ? stint->end_ms : now_ms;
    return stint->rate * life_s * part_decayed(stint->begin_ms, end_ms, life_s) *
           (1 - part_decayed(end_ms, now_ms, life_s));
}

double meter_read(const struct meter *meter, int64_t now_ms, double life_s)
{
    return meter->usage +
           (meter->rate * life_s - meter->usage) * part_decayed(meter->at_ms, now_ms, life_s);
}

void meter_book(struct meter *meter, const struct stint *stint, double usage, bool adding,
                int64_t now_ms, double life_s)
{
    meter->usage = fmax(meter_read(meter, now_ms, life_s) + (adding ? usage : -usage), 0);
    meter->at_ms = now_ms;
    if (stint->end_ms)
        return;
    meter->running += adding ? 1 : -1;
    meter->rate = meter->running ? fmax(meter->rate + (adding ? stint->rate : -stint->rate), 0) : 0;
}
