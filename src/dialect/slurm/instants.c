#include "dialect/slurm/instants.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/number.h"

enum {
    TM_FIRST_YEAR = 1900,
    LONGEST_LEAP_GAP_YEARS = 8,
};

/* The local time now, overwritten by the parts that the text gave. */
struct reading {
    struct tm when;
    int days_later;
    bool has_day;
    bool lacks_year;
    bool has_clock;
};

static bool skip_word(const char **cursor, const char *word)
{
    size_t length = strlen(word);
    bool found = strncasecmp(*cursor, word, length) == 0;
    *cursor += found ? length : 0;
    return found;
}

static bool scan_digits(const char **cursor, int least, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)**cursor); count++)
        *value = *value * 10 + *(*cursor)++ - '0';
    return count >= least;
}

static bool set_clock(struct reading *reading, int hour, int minute, int second)
{
    bool first = !reading->has_clock;
    reading->has_clock = true;
    reading->when.tm_hour = hour;
    reading->when.tm_min = minute;
    reading->when.tm_sec = second;
    return first && hour < 24 && minute < 60 && second < 60;
}

static bool claim_day(struct reading *reading)
{
    bool first = !reading->has_day;
    reading->has_day = true;
    return first;
}

static bool scan_clock(const char **cursor, struct reading *reading)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!scan_digits(cursor, 1, 2, &hour) ||
        (skip_word(cursor, ":") && !scan_digits(cursor, 2, 2, &minute)) ||
        (skip_word(cursor, ":") && !scan_digits(cursor, 2, 2, &second)))
        return false;
    *cursor += strspn(*cursor, " ");
    bool afternoon = skip_word(cursor, "pm");
    if (afternoon || skip_word(cursor, "am")) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    return set_clock(reading, hour, minute, second);
}

/* MM, DD and perhaps a year, with `separator`, which may be empty, between them. */
static bool scan_month_first(const char **cursor, const char *separator, struct reading *reading)
{
    struct tm *when = &reading->when;
    if (!scan_digits(cursor, 1, 2, &when->tm_mon) || !skip_word(cursor, separator) ||
        !scan_digits(cursor, 1, 2, &when->tm_mday))
        return false;
    when->tm_mon--;
    reading->lacks_year = !skip_word(cursor, separator) || !isdigit((unsigned char)**cursor);
    if (!reading->lacks_year) {
        int year = 0;
        if (!scan_digits(cursor, 2, 4, &year))
            return false;
        when->tm_year = (year < 100 ? 2000 + year : year) - TM_FIRST_YEAR;
    }
    return claim_day(reading);
}

static bool scan_year_first(const char **cursor, struct reading *reading)
{
    struct tm *when = &reading->when;
    if (!scan_digits(cursor, 4, 4, &when->tm_year) || !skip_word(cursor, "-") ||
        !scan_digits(cursor, 1, 2, &when->tm_mon) || !skip_word(cursor, "-") ||
        !scan_digits(cursor, 1, 2, &when->tm_mday))
        return false;
    when->tm_year -= TM_FIRST_YEAR;
    when->tm_mon--;
    return claim_day(reading);
}

static bool scan_named(const char **cursor, struct reading *reading)
{
    static const struct {
        const char *name;
        int hour;
    } hours[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    for (size_t i = 0; i < COUNT_OF(hours); i++)
        if (skip_word(cursor, hours[i].name))
            return set_clock(reading, hours[i].hour, 0, 0);
    if (skip_word(cursor, "tomorrow")) {
        reading->days_later = 1;
        return claim_day(reading);
    }
    return skip_word(cursor, "today") && claim_day(reading);
}

static bool scan_part(const char **cursor, struct reading *reading)
{
    size_t digits = strspn(*cursor, "0123456789");
    const char *next = *cursor + digits;
    if (digits == 0)
        return scan_named(cursor, reading);
    if (*next == '/' || *next == '.')
        return scan_month_first(cursor, *next == '/' ? "/" : ".", reading);
    if (digits <= 2) {
        next += strspn(next, " ");
        bool is_clock = *next == ':' || skip_word(&next, "am") || skip_word(&next, "pm");
        return is_clock && scan_clock(cursor, reading);
    }
    if (digits == 4 && *next == '-' && next[1 + strspn(next + 1, "0123456789")] == '-')
        return scan_year_first(cursor, reading);
    return (digits == 4 || digits == 6) && scan_month_first(cursor, "", reading);
}

static bool scan_parts(const char *at, struct reading *reading)
{
    while (scan_part(&at, reading)) {
        at += strspn(at, " ");
        if (!*at)
            return true;
        if (*at == '-' || (toupper((unsigned char)*at) == 'T' && isdigit((unsigned char)at[1])))
            at++;
    }
    return false;
}

static bool day_exists(const struct tm *when)
{
    struct tm day = {.tm_year = when->tm_year, .tm_mon = when->tm_mon, .tm_mday = when->tm_mday};
    return timegm(&day) != -1 && day.tm_mon == when->tm_mon && day.tm_mday == when->tm_mday;
}

/* Counts in calendar days, which are not all 24 hours long. */
static time_t local_seconds(struct tm when, int days_later)
{
    when.tm_mday += days_later;
    when.tm_isdst = -1;
    return mktime(&when);
}

/* Today's date always means today. */
static void choose_year(struct tm *when, const struct tm *today, int direction)
{
    int order = when->tm_mon != today->tm_mon ? COMPARE(when->tm_mon, today->tm_mon)
                                              : COMPARE(when->tm_mday, today->tm_mday);
    if (order == -direction)
        when->tm_year += direction;
    for (int tries = 0; tries < LONGEST_LEAP_GAP_YEARS && !day_exists(when); tries++)
        when->tm_year += direction;
}

static enum err_code parse_calendar(const char *text, time_t now, enum slurm_tense tense,
                                    int64_t *instant_ms, int64_t *wall_s, struct err *err)
{
    struct tm today;
    tzset();
    localtime_r(&now, &today);
    struct reading reading = {
        .when = {.tm_year = today.tm_year, .tm_mon = today.tm_mon, .tm_mday = today.tm_mday}};
    if (!scan_parts(text, &reading))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a time such as 16:00, tomorrow, now+2hours or "
                       "2030-01-31T16:00",
                       text);

    int direction = tense == SLURM_NEXT ? 1 : -1;
    if (reading.lacks_year)
        choose_year(&reading.when, &today, direction);
    if (!day_exists(&reading.when))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not in the calendar: there is no day %d of month %d", text,
                       reading.when.tm_mday, reading.when.tm_mon + 1);
    time_t seconds = local_seconds(reading.when, reading.days_later);
    if (!reading.has_day && COMPARE(seconds, now) == -direction)
        reading.days_later = direction;
    *instant_ms = (int64_t)local_seconds(reading.when, reading.days_later) * 1000;
    reading.when.tm_mday += reading.days_later;
    *wall_s = timegm(&reading.when);
    return ERR_NONE;
}

/* What follows "now". */
static enum err_code parse_offset(const char *text, int64_t *seconds, struct err *err)
{
    const char *sign = text + strspn(text, " ");
    if (!*sign)
        return ERR_NONE;
    const char *amount = sign + 1 + strspn(sign + 1, " ");
    if ((*sign != '+' && *sign != '-') || strpbrk(amount, ":-"))
        return err_set(err, ERR_INVALID, "'now%.60s' is not a time such as now+2hours or now-1day",
                       text);
    if (amount[strspn(amount, "0123456789")] == '\0')
        TRY(number_parse(amount, 0, DURATION_LONGEST_S, seconds, err));
    else
        TRY(duration_parse(amount, seconds, err));
    *seconds *= *sign == '-' ? -1 : 1;
    return ERR_NONE;
}

/* RFC 3339, which says its own zone. A fraction of a second is dropped. */
static bool scan_zoned(const char *text, int64_t *instant_ms)
{
    struct tm when = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &when);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest = rest && *rest ? strptime(rest, "%z", &when) : NULL;
    if (!rest || *rest || !day_exists(&when))
        return false;
    int64_t east_s = when.tm_gmtoff;
    *instant_ms = (timegm(&when) - east_s) * 1000;
    return true;
}

static enum err_code parse(const char *text, int64_t now_ms, enum slurm_tense tense,
                           int64_t *instant_ms, int64_t *wall_s, struct err *err)
{
    const char *at = text + strspn(text, " ");
    int64_t found_ms = now_ms;
    int64_t offset_s = 0;
    if (skip_word(&at, "now"))
        TRY(parse_offset(at, &offset_s, err));
    else if (!scan_zoned(at, &found_ms))
        TRY(parse_calendar(at, now_ms / 1000, tense, &found_ms, wall_s, err));
    *instant_ms = GREATER(found_ms + offset_s * 1000, 1);
    return ERR_NONE;
}

enum err_code slurm_parse_instant(const char *text, int64_t now_ms, enum slurm_tense tense,
                                  int64_t *instant_ms, struct err *err)
{
    int64_t wall_s = 0;
    return parse(text, now_ms, tense, instant_ms, &wall_s, err);
}

enum err_code slurm_parse_wall_time(const char *text, int64_t now_ms, int64_t *instant_ms,
                                    int64_t *wall_s, struct err *err)
{
    *wall_s = 0;
    return parse(text, now_ms, SLURM_NEXT, instant_ms, wall_s, err);
}

enum err_code slurm_parse_time_or_age(const char *option, const char *text, int64_t now_ms,
                                      int64_t *instant_ms, struct err *err)
{
    int64_t ago_s = 0;
    if (!text || !slurm_parse_instant(text, now_ms, SLURM_PAST, instant_ms, err))
        return ERR_NONE;
    if (duration_parse(text, &ago_s, err))
        return err_set(
            err, ERR_INVALID,
            "%s: '%.60s' is neither a time such as 2030-01-31T16:00 nor an age such as 7d", option,
            text);
    *instant_ms = now_ms - ago_s * 1000;
    return ERR_NONE;
}
