#include "site/calendar.h"

#include "base/duration.h"
#include "base/time_units.h"
#include "model/job.h"

/* The start of the year 2900: GLib knows the changeovers until 2999. */
#define LATEST_START_MS INT64_C(29348006400000)

enum {
    EVERY_DAY = RESERVATION_FLAG__DAILY | RESERVATION_FLAG__WEEKDAY | RESERVATION_FLAG__WEEKEND,
    REPEATS = EVERY_DAY | RESERVATION_FLAG__HOURLY | RESERVATION_FLAG__WEEKLY,
    FIRST_WEEKDAY = 3, /* 1970 began on a Thursday; Monday is 0 */
    SATURDAY = 5,
};

int64_t calendar_period_s(const Reservation *record)
{
    if (record->flags & RESERVATION_FLAG__HOURLY)
        return HOUR_S;
    if (record->flags & RESERVATION_FLAG__WEEKLY)
        return WEEK_S;
    return record->flags & EVERY_DAY ? DAY_S : 0;
}

enum err_code calendar_check(const Reservation *record, struct err *err)
{
    bool endless = record->duration_s == TIME_UNLIMITED;
    if (record->start_ms < 1 || record->start_ms > LATEST_START_MS)
        return err_set(err, ERR_INVALID, "its start must lie between 1970 and 2900");
    if (!endless && record->duration_s < 1)
        return err_set(err, ERR_INVALID, "its end must come after its start");
    if (record->duration_s > DURATION_LONGEST_S)
        return err_set(err, ERR_INVALID, "it may last at most a century, or else be unlimited");
    if (__builtin_popcount(record->flags & REPEATS) > 1)
        return err_set(err, ERR_INVALID,
                       "it can repeat in only one way: HOURLY, DAILY, WEEKDAY, WEEKEND or WEEKLY");
    int64_t period_s = calendar_period_s(record);
    if (!period_s || (!endless && record->duration_s <= period_s))
        return ERR_NONE;
    AUTO_BUF struct buf period = {0};
    duration_format_full(&period, period_s);
    return err_set(err, ERR_INVALID, "it repeats after %s, so it cannot last longer than that",
                   period.data);
}

static bool is_day_off(const Reservation *record, int64_t wall_s)
{
    bool weekend = (wall_s / DAY_S + FIRST_WEEKDAY) % 7 >= SATURDAY;
    return record->flags & (weekend ? RESERVATION_FLAG__WEEKDAY : RESERVATION_FLAG__WEEKEND);
}

/* Hours are counted as they pass, so a changeover neither drops nor doubles one. */
static int64_t start_of_turn_ms(const Reservation *record, GTimeZone *zone, int64_t turn)
{
    int64_t later_s = turn * calendar_period_s(record);
    if (turn == 0 || record->flags & RESERVATION_FLAG__HOURLY)
        return record->start_ms + later_s * 1000;
    return zone_instant_ms(zone, record->wall_s + later_s);
}

static struct span span_of_turn(const Reservation *record, GTimeZone *zone, int64_t turn)
{
    int64_t from_ms = start_of_turn_ms(record, zone, turn);
    int64_t until_ms = from_ms + record->duration_s * 1000;
    int64_t next_ms = start_of_turn_ms(record, zone, turn + 1);
    bool whole_period = record->duration_s == calendar_period_s(record);
    return (struct span){from_ms, whole_period ? next_ms : LESSER(until_ms, next_ms)};
}

bool calendar_span(const Reservation *record, GTimeZone *zone, int64_t after_ms, struct span *span)
{
    int64_t period_s = calendar_period_s(record);
    if (!period_s) {
        bool endless = record->duration_s == TIME_UNLIMITED;
        *span =
            (struct span){record->start_ms, endless ? CALENDAR_NEVER_MS
                                                    : record->start_ms + record->duration_s * 1000};
        return span->until_ms > after_ms;
    }
    if (after_ms >= CALENDAR_NEVER_MS)
        return false;
    /* From one turn early, since changeovers move the turns a little. */
    for (int64_t turn = GREATER((after_ms - record->start_ms) / 1000 / period_s - 1, 0);; turn++) {
        if (is_day_off(record, record->wall_s + turn * period_s))
            continue;
        *span = span_of_turn(record, zone, turn);
        if (span->until_ms > GREATER(after_ms, span->from_ms))
            return true;
    }
}
