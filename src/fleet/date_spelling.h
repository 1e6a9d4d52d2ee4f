/* date_spelling.h - dates as people and spreadsheets write them. It never guesses between two. */
#ifndef FLEET_DATE_SPELLING_H
#define FLEET_DATE_SPELLING_H

#include "fleet/choice.h"
#include "site/date.h"

/* Bits of a set. */
enum date_order {
    DATE_DMY = 1,
    DATE_MDY = 2,
    DATE_YMD = 4,
    DATE_ANY_ORDER = 7,
};

extern const struct choice date_orders[];

/* The orders that the text would be a date in. DATE_ANY_ORDER if it says nothing about that. */
unsigned date_spelling_orders(const char *text);

/* `orders` are those that it may be in. One that is a date in only one way is read so whatever they
 * are, unless they are `binding`. The time of day is dropped unless `keeps_time`. */
struct date_manner {
    unsigned orders;
    bool binding;
    bool keeps_time;
};

MUST_USE enum err_code date_spelling_read(const char *text, struct date_manner manner,
                                          struct date_text *date, struct err *err);

#endif
