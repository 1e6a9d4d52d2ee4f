#include "fleet/date_spelling.h"

#include <glib.h>
#include <string.h>

#include "base/strlist.h"
#include "base/time_units.h"
#include "sheet/unicode.h"

enum {
    ORDER_COUNT = 3,
    /* Spreadsheets count days from the end of 1899; these are the years 1982 to 2118. */
    LEAST_SERIAL = 30000,
    MOST_SERIAL = 80000,
    SERIAL_OF_1970 = 25569,
};

const struct choice date_orders[] = {{"dmy", DATE_DMY}, {"mdy", DATE_MDY}, {"ymd", DATE_YMD}, {0}};

struct readings {
    int64_t day_s[ORDER_COUNT]; /* in each order; 0 where it is no date */
    bool depends_on_order;
    bool rarely_ymd; /* so it is read that way only when told to */
    int64_t time_s;
    bool has_zone;
};

/* With no two meanings between them. */
static int month_named(const char *word)
{
    static const char *const names[][5] = {
        {"january", "januar", "janvier", "enero"},
        {"february", "februar", "février", "febrero"},
        {"march", "märz", "mars", "marzo", "mrz"},
        {"april", "avril", "abril"},
        {"may", "mai", "mayo"},
        {"june", "juni", "juin", "junio"},
        {"july", "juli", "juillet", "julio"},
        {"august", "août", "agosto"},
        {"september", "septembre", "septiembre"},
        {"october", "oktober", "octobre", "octubre"},
        {"november", "novembre", "noviembre"},
        {"december", "dezember", "décembre", "diciembre"},
    };
    int found = 0;
    for (int month = 1; month <= 12 && g_utf8_strlen(word, -1) >= 3; month++) {
        for (size_t i = 0; i < COUNT_OF(*names) && names[month - 1][i]; i++) {
            if (!g_str_has_prefix(names[month - 1][i], word))
                continue;
            if (found && found != month)
                return 0;
            found = month;
        }
    }
    return found;
}

static bool is_filler(const char *word)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    static char *const others[] = {"st", "nd", "rd", "th", "of", "de"};
    for (size_t i = 0; i < COUNT_OF(days); i++)
        if (strlen(word) >= 3 && g_str_has_prefix(days[i], word))
            return true;
    return strings_contain(others, COUNT_OF(others), word);
}

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? (int)strtol(digits, NULL, 10) : 0;
}

static bool match(GRegex **compiled, const char *pattern, const char *text, GMatchInfo **found)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_match(*compiled, text, 0, found);
}

/* Cuts a time of day off the end of `text`. False if it has one that is impossible. */
static bool take_time(char *text, struct readings *readings)
{
    static GRegex *compiled;
    g_autoptr(GMatchInfo) found = NULL;
    if (!match(&compiled,
               "(?:t|,? )(\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:\\.\\d+)?)? ?([ap]m)? ?"
               "(z|utc|gmt|[-+]\\d\\d(?::?\\d\\d)?)?$",
               text, &found))
        return true;
    g_autofree char *half = g_match_info_fetch(found, 4);
    g_autofree char *zone = g_match_info_fetch(found, 5);
    int hour = number_in(found, 1);
    int minute = number_in(found, 2);
    int second = number_in(found, 3);
    bool sound = hour < (half && *half ? 13 : 24) && minute < 60 && second < 60;
    if (half && *half)
        hour = hour % 12 + (*half == 'p' ? 12 : 0);
    readings->time_s = hour * 3600 + minute * 60 + second;
    readings->has_zone = zone && *zone;
    int start = 0;
    g_match_info_fetch_pos(found, 0, &start, NULL);
    text[start] = '\0';
    return sound;
}

struct part {
    int value;
    size_t digits; /* 0 for the name of a month */
};

/* False unless it has three parts, and nothing else but fillers and punctuation. */
static bool split(const char *text, struct part parts[3])
{
    size_t count = 0;
    while (*(text += strspn(text, " ,./-'"))) {
        size_t digits = strspn(text, G_CSET_DIGITS);
        size_t length = digits ? digits : strcspn(text, " ,./-'" G_CSET_DIGITS);
        g_autofree char *word = g_strndup(text, length);
        text += length;
        if (!digits && is_filler(word))
            continue;
        int value = digits ? (int)strtol(word, NULL, 10) : month_named(word);
        if (count == 3 || digits > 4 || (!digits && !value))
            return false;
        parts[count++] = (struct part){value, digits};
    }
    return count == 3;
}

static int64_t day_from(struct part year, struct part month, struct part day)
{
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || !day.digits || day.digits > 2)
        return 0;
    int century = year.value < DATE_FIRST_YEAR % 100 ? 2000 : 1900;
    return date_of_day(year.value + (year.digits == 2 ? century : 0), month.value, day.value);
}

static int64_t read_bare_number(const char *text)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    const char *rest = text + digits;
    if (*rest && (!strchr(".,", *rest) || rest[1 + strspn(rest + 1, G_CSET_DIGITS)]))
        return 0;
    long number = digits <= 8 ? strtol(text, NULL, 10) : 0;
    if (digits == 8 && !*rest)
        return date_of_day((int)(number / 10000), (int)(number / 100 % 100), (int)(number % 100));
    bool is_serial = number >= LEAST_SERIAL && number <= MOST_SERIAL;
    return is_serial ? (number - SERIAL_OF_1970) * DAY_S : 0;
}

static void read_alike(struct readings *readings, int64_t day_s)
{
    for (size_t i = 0; i < ORDER_COUNT; i++)
        readings->day_s[i] = day_s;
}

static struct readings read_all_ways(const char *typed)
{
    struct readings readings = {0};
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, typed);
    g_autofree char *text = g_utf8_strdown(buf_text(&valid), -1);
    struct part parts[3];
    if (!take_time(text, &readings))
        return readings;
    if (!split(text, parts)) {
        read_alike(&readings, read_bare_number(text));
        return readings;
    }
    int64_t dmy_s = day_from(parts[2], parts[1], parts[0]);
    int64_t mdy_s = day_from(parts[2], parts[0], parts[1]);
    int64_t ymd_s = day_from(parts[0], parts[1], parts[2]);
    if (parts[0].digits == 4) {
        read_alike(&readings, ymd_s);
    } else if (!parts[0].digits || !parts[1].digits) {
        read_alike(&readings, parts[0].digits ? dmy_s : mdy_s);
    } else {
        readings.day_s[0] = dmy_s;
        readings.day_s[1] = mdy_s;
        readings.day_s[2] = ymd_s;
        readings.depends_on_order = true;
        readings.rarely_ymd = !strchr(text, '-');
    }
    return readings;
}

static unsigned orders_of(const struct readings *readings)
{
    unsigned orders = 0;
    for (size_t i = 0; i < ORDER_COUNT; i++)
        orders |= readings->day_s[i] ? 1U << i : 0;
    return orders;
}

static unsigned likely_orders(const struct readings *readings)
{
    return orders_of(readings) & ~(readings->rarely_ymd ? (unsigned)DATE_YMD : 0);
}

unsigned date_spelling_orders(const char *text)
{
    struct readings readings = read_all_ways(text);
    unsigned orders = likely_orders(&readings);
    return readings.depends_on_order && orders ? orders : DATE_ANY_ORDER;
}

static enum err_code refuse_as_ambiguous(const char *text, const struct readings *readings,
                                         unsigned orders, struct err *err)
{
    AUTO_BUF struct buf ways = {0};
    for (size_t i = 0; i < ORDER_COUNT; i++)
        if (orders & 1U << i)
            buf_printf(&ways, "%s%s (--date-order %s)", ways.len ? " or " : "",
                       date_format(readings->day_s[i]).text, date_orders[i].name);
    return err_set(err, ERR_INVALID, "'%.60s' is ambiguous: it could be %s", text, ways.data);
}

enum err_code date_spelling_read(const char *text, struct date_manner manner,
                                 struct date_text *date, struct err *err)
{
    struct readings readings = read_all_ways(text);
    unsigned orders = (manner.binding ? orders_of(&readings) : likely_orders(&readings));
    if (!orders)
        return err_set(err, ERR_INVALID, "'%.60s' is not a whole date, such as 2030-01-31", text);
    if (manner.binding && !(orders & manner.orders))
        return err_set(err, ERR_INVALID, "'%.60s' is not a date in the order %s", text,
                       choice_name(date_orders, (int)manner.orders));
    orders = orders & manner.orders ? orders & manner.orders : orders;
    int64_t day_s = 0;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        if (!(orders & 1U << i))
            continue;
        if (day_s && day_s != readings.day_s[i])
            return refuse_as_ambiguous(text, &readings, orders, err);
        day_s = readings.day_s[i];
    }
    if (manner.keeps_time && readings.has_zone && readings.time_s)
        return err_set(err, ERR_INVALID, "'%.60s' names a time zone; give the site's own time",
                       text);
    *date = date_format(day_s + (manner.keeps_time ? readings.time_s : 0));
    return ERR_NONE;
}
