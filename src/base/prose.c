#include "base/prose.h"

#include <inttypes.h>
#include <string.h>

#include "base/buf.h"
#include "base/time_units.h"

char *prose_number(struct arena *arena, uint64_t number)
{
    const char *digits = arena_printf(arena, "%" PRIu64, number);
    size_t length = strlen(digits);
    char *text = arena_alloc(arena, 2 * length);
    for (size_t from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            text[to++] = ',';
        text[to++] = digits[from];
    }
    return text;
}

char *prose_count(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", prose_number(arena, count), noun, count == 1 ? "" : "s");
}

char *prose_size(struct arena *arena, uint64_t mib)
{
    static const char *const units[] = {"MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    uint64_t scale = 1;
    while (unit + 1 < COUNT_OF(units) && (mib >= 4096 * scale || mib % (512 * scale) == 0) &&
           mib >= 1024 * scale) {
        unit++;
        scale *= 1024;
    }
    uint64_t tenths = (mib % scale * 10 + scale / 2) / scale;
    const char *whole = prose_number(arena, mib / scale + tenths / 10);
    if (tenths % 10 == 0)
        return arena_printf(arena, "%s %s", whole, units[unit]);
    return arena_printf(arena, "%s.%" PRIu64 " %s", whole, tenths, units[unit]);
}

char *prose_time(struct arena *arena, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        const char *noun;
    } units[] = {{DAY_S, "day"}, {HOUR_S, "hour"}, {MINUTE_S, "minute"}, {1, "second"}};
    size_t unit = 0;
    while (seconds % units[unit].seconds != 0)
        unit++;
    return prose_count(arena, (uint64_t)(seconds / units[unit].seconds), units[unit].noun);
}

char *prose_list(struct arena *arena, char *const *items, size_t count)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buf_add_text(&text, i + 1 < count ? ", " : " and ");
        buf_add_text(&text, items[i]);
    }
    return arena_strdup(arena, buf_text(&text));
}
