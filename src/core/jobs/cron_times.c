#include "core/jobs/cron_times.h"

#include "base/time_units.h"

enum {
    DAY_MINUTES = 24 * 60,
    GLIB_DAY_OF_1970 = 719163,
    LONGEST_GAP_DAYS = 40 * 366, /* for 29 February to fall on a given weekday */
};

static bool has(uint64_t set, int64_t number)
{
    return set >> number & 1;
}

static bool is_due_on(const CronTimes *times, int64_t day)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(day + GLIB_DAY_OF_1970));
    bool by_day = has(times->days, g_date_get_day(&date));
    bool by_weekday = has(times->weekdays, g_date_get_weekday(&date) % 7);
    return has(times->months, g_date_get_month(&date)) &&
           (times->either_day ? by_day || by_weekday : by_day && by_weekday);
}

int64_t cron_next_ms(const CronTimes *times, GTimeZone *zone, int64_t after_ms)
{
    int64_t today = zone_wall_s(zone, after_ms) / DAY_S;
    bool has_a_time = times->minutes << (64 - 60) && times->hours << (64 - 24);
    for (int64_t day = today; has_a_time && day <= today + LONGEST_GAP_DAYS; day++) {
        for (int64_t minute = is_due_on(times, day) ? 0 : DAY_MINUTES; minute < DAY_MINUTES;
             minute++) {
            if (!has(times->hours, minute / 60) || !has(times->minutes, minute % 60))
                continue;
            int64_t at_ms = zone_instant_ms(zone, day * DAY_S + minute * 60);
            if (at_ms > after_ms)
                return at_ms;
        }
    }
    return 0;
}
