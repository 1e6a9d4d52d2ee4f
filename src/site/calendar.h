/* calendar.h - named time zones, and spans of time that may repeat in one.
 *
 * A wall time is what a clock in the zone shows, in seconds counted as if that were UTC. Only
 * zone_load reads a file; the rest is pure, and any thread may call it. Spans are half-open.
 */
#ifndef SITE_CALENDAR_H
#define SITE_CALENDAR_H

#include <glib.h>
#include <stdbool.h>

#include "base/err.h"
#include "model/reservation.pb-c.h"

/* The end of a span that has none; the scheduler's FOREVER_MS. */
#define CALENDAR_NEVER_MS (INT64_C(1) << 60)

/* Takes only names of the time zone database, such as Europe/Oslo. The caller owns a reference. */
typedef enum err_code zone_load_fn(const char *name, GTimeZone **zone, struct err *err);
MUST_USE zone_load_fn zone_load;

int64_t zone_wall_s(GTimeZone *zone, int64_t instant_ms);

/* A wall time that occurs twice means the first. One that is skipped is read by the clock as it
 * was before the change, so 02:30 becomes 03:30. */
int64_t zone_instant_ms(GTimeZone *zone, int64_t wall_s);

/* For messages, as in zone_show(zone, at_ms).text: "2030-01-31 16:00:00 CET". */
struct shown_time {
    char text[48];
};
struct shown_time zone_show(GTimeZone *zone, int64_t instant_ms);

struct span {
    int64_t from_ms;
    int64_t until_ms;
};

/* The seconds from one repeat to the next, changeovers and days off aside; 0 if it has none. */
int64_t calendar_period_s(const Reservation *record);

/* Refuses times out of range, several kinds of repeat, and a span longer than its period. */
MUST_USE enum err_code calendar_check(const Reservation *record, struct err *err);

/* The first span that ends later than `after_ms`; false if there is none. */
bool calendar_span(const Reservation *record, GTimeZone *zone, int64_t after_ms, struct span *span);

#endif
