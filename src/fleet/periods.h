/* periods.h - the span of a report, cut at the months, quarters or years of the local calendar. */
#ifndef FLEET_PERIODS_H
#define FLEET_PERIODS_H

#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"

/* As typed; NULL for what was not. */
struct period_options {
    const char *period;
    const char *since;
    const char *until;
    const char *by;
};

struct periods {
    int64_t *bounds_ms; /* one more than the periods; the last is not after now */
    const char **names;
    size_t count;
};

/* They live in the arena. */
MUST_USE enum err_code periods_read(const struct period_options *options, int64_t now_ms,
                                    struct arena *arena, struct periods *periods, struct err *err);

#endif
