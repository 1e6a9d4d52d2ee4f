/* zone.c - arithmetic in the time zones of calendar.h. */
#include "base/time_units.h"
#include "site/calendar.h"

static int interval_at(GTimeZone *zone, int64_t instant_s)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant_s);
}

static int64_t offset_s(GTimeZone *zone, int64_t instant_s)
{
    return g_time_zone_get_offset(zone, interval_at(zone, instant_s));
}

int64_t zone_wall_s(GTimeZone *zone, int64_t instant_ms)
{
    return instant_ms / 1000 + offset_s(zone, instant_ms / 1000);
}

int64_t zone_instant_ms(GTimeZone *zone, int64_t wall_s)
{
    int64_t before = offset_s(zone, wall_s - DAY_S);
    int64_t then = offset_s(zone, wall_s - before);
    bool changed = then != before && offset_s(zone, wall_s - then) == then;
    return (wall_s - (changed ? then : before)) * 1000;
}

struct shown_time zone_show(GTimeZone *zone, int64_t instant_ms)
{
    struct shown_time shown = {"further notice"};
    if (instant_ms >= CALENDAR_NEVER_MS)
        return shown;
    g_autoptr(GDateTime) wall = g_date_time_new_from_unix_utc(zone_wall_s(zone, instant_ms));
    g_autofree char *text = wall ? g_date_time_format(wall, "%F %T") : NULL;
    if (text)
        g_snprintf(shown.text, sizeof shown.text, "%s %s", text,
                   g_time_zone_get_abbreviation(zone, interval_at(zone, instant_ms / 1000)));
    return shown;
}
