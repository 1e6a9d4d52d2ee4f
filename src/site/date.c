#include "site/date.h"

#include <glib.h>
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/time_units.h"

enum {
    LONGEST_TERM_MONTHS = 50 * 12
};

int64_t date_of_day(int year, int month, int day)
{
    if (year < DATE_FIRST_YEAR || year > DATE_LAST_YEAR)
        return 0;
    g_autoptr(GDateTime) date = g_date_time_new_utc(year, month, day, 0, 0, 0);
    return date ? g_date_time_to_unix(date) : 0;
}

int64_t date_wall_s(const char *text)
{
    static const struct {
        const char *after;
        uint64_t most;
    } parts[] = {{"-", DATE_LAST_YEAR}, {"-", 12}, {"T ", 31}, {":", 23}, {":", 59}, {"", 59}};
    uint64_t values[COUNT_OF(parts)] = {0};
    size_t count = 0;
    for (;; text++) {
        if (!number_scan(&text, &values[count]) || values[count] > parts[count].most)
            return 0;
        const char *after = parts[count++].after;
        if (!*text)
            break;
        if (!strchr(after, *text))
            return 0;
    }
    int64_t day_s = date_of_day((int)values[0], (int)values[1], (int)values[2]);
    bool is_bare_hour = count == 4;
    return day_s && !is_bare_hour ? day_s + (int64_t)(values[3] * 3600 + values[4] * 60 + values[5])
                                  : 0;
}

enum err_code date_parse(const char *text, bool may_have_time, struct date_text *date,
                         struct err *err)
{
    int64_t wall_s = date_wall_s(text);
    if (!wall_s || (!may_have_time && wall_s % DAY_S))
        return err_set(err, ERR_INVALID, "'%.60s' is not a date such as 2030-01-31", text);
    *date = date_format(wall_s);
    return ERR_NONE;
}

struct date_text date_format(int64_t wall_s)
{
    struct date_text date = {""};
    g_autoptr(GDateTime) wall = g_date_time_new_from_unix_utc(wall_s);
    g_autofree char *text = wall ? g_date_time_format(wall, wall_s % DAY_S ? "%FT%T" : "%F") : NULL;
    g_strlcpy(date.text, text ? text : "", sizeof date.text);
    return date;
}

int64_t date_end_of_term(int64_t first_day_s, int months)
{
    g_autoptr(GDateTime) first = g_date_time_new_from_unix_utc(first_day_s);
    g_autoptr(GDateTime) next = g_date_time_add_months(first, months);
    return g_date_time_to_unix(next) - DAY_S;
}

enum err_code date_parse_term(const char *text, uint32_t *months, struct err *err)
{
    static char *const years[] = {"y", "yr", "yrs", "year", "years"};
    static char *const month_words[] = {"m", "mo", "mos", "mth", "mths", "month", "months"};
    const char *unit = text;
    long double count = 0;
    bool counted = number_scan_decimal(&unit, &count);
    unit += strspn(unit, " -");
    if (strings_contain_any_case(years, COUNT_OF(years), unit))
        count *= 12;
    else if (!strings_contain_any_case(month_words, COUNT_OF(month_words), unit))
        counted = false;
    if (!counted || count < 1 || count > LONGEST_TERM_MONTHS || count != (uint32_t)count)
        return err_set(err, ERR_INVALID, "'%.60s' is not a term such as 5y or 18 months", text);
    *months = (uint32_t)count;
    return ERR_NONE;
}

enum err_code date_check_order(const Asset *asset, struct err *err)
{
    static const unsigned later_fields[] = {ASSET_WARRANTY_ENDS, ASSET_RETIRES};
    for (size_t i = 0; i < COUNT_OF(later_fields); i++) {
        const char *later = asset_get(asset, later_fields[i]);
        if (*later && strcmp(later, asset->purchased) < 0)
            return err_set(err, ERR_INVALID, "%s is %s, before the purchase on %s",
                           asset_field_name(later_fields[i]), later, asset->purchased);
    }
    return ERR_NONE;
}
