/* date.h - the inventory's dates: YYYY-MM-DD, which a retirement may follow with THH:MM:SS.
 *
 * In that form they sort as text. They are wall times, as in calendar.h, and this is pure.
 */
#ifndef SITE_DATE_H
#define SITE_DATE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/err.h"
#include "model/asset.h"

enum {
    DATE_FIRST_YEAR = 1980,
    DATE_LAST_YEAR = 2199,
};

struct date_text {
    char text[24];
};

/* 0 if there is no such day, or it is out of range. */
int64_t date_of_day(int year, int month, int day);

/* It also takes a blank for the T, no seconds, and no leading zeros. 0 if it is malformed. */
int64_t date_wall_s(const char *text);

/* The same, with a message, and for a time of day only if `may_have_time`. */
MUST_USE enum err_code date_parse(const char *text, bool may_have_time, struct date_text *date,
                                  struct err *err);

/* Midnight is left out. */
struct date_text date_format(int64_t wall_s);

/* The last day of a term of so many months that starts on a day. */
int64_t date_end_of_term(int64_t first_day_s, int months);

/* "5y", "5 years", "1.5y", "18m", "60 months". */
MUST_USE enum err_code date_parse_term(const char *text, uint32_t *months, struct err *err);

/* Fails if its warranty ends, or it retires, before it was bought. */
MUST_USE enum err_code date_check_order(const Asset *asset, struct err *err);

#endif
