#include "base/duration.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/time_units.h"

static enum err_code finish(const char *text, long double total, int64_t *seconds, struct err *err)
{
    if (total > DURATION_LONGEST_S)
        return err_set(err, ERR_TOO_BIG, "'%.60s' is longer than the limit of 100 years", text);
    *seconds = (int64_t)(total + 0.5L);
    return ERR_NONE;
}

enum err_code duration_parse_clock(const char *text, int64_t *seconds, struct err *err)
{
    static const int field_seconds[] = {HOUR_S, MINUTE_S, 1};
    const char *at = text;
    uint64_t days = 0;
    uint64_t fields[COUNT_OF(field_seconds)] = {0};
    size_t count = 1;
    bool has_days = strchr(text, '-') != NULL;
    bool sound = !has_days || (number_scan(&at, &days) && *at++ == '-');
    sound = sound && number_scan(&at, &fields[0]);
    while (sound && *at == ':' && count < COUNT_OF(fields)) {
        at++;
        sound = number_scan(&at, &fields[count++]);
    }
    if (!sound || *at)
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a time such as 90 (minutes), 1:30:00 or 2-12:00:00", text);

    size_t leading = has_days || count == COUNT_OF(fields) ? 0 : 1;
    long double total = (long double)days * DAY_S;
    for (size_t i = 0; i < count; i++)
        total += (long double)fields[i] * field_seconds[leading + i];
    return finish(text, total, seconds, err);
}

/* Reads a unit, or any start of its name, and gives its seconds; 0 if there is none. */
static int scan_unit(const char **cursor)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"seconds", 1},    {"secs", 1},     {"minutes", MINUTE_S}, {"mins", MINUTE_S},
                 {"hours", HOUR_S}, {"hrs", HOUR_S}, {"days", DAY_S},       {"weeks", WEEK_S}};
    const char *word = *cursor + strspn(*cursor, " ");
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    *cursor = word + length + strspn(word + length, " ");
    for (size_t i = 0; length > 0 && i < COUNT_OF(units); i++)
        if (strncasecmp(word, units[i].name, length) == 0)
            return units[i].seconds;
    return 0;
}

enum err_code duration_parse(const char *text, int64_t *seconds, struct err *err)
{
    if (strchr(text, '-') || strchr(text, ':') != strrchr(text, ':'))
        return duration_parse_clock(text, seconds, err);
    long double total = 0;
    const char *at = text;
    do {
        long double amount = 0;
        int unit = number_scan_decimal(&at, &amount) ? scan_unit(&at) : 0;
        if (unit == 0)
            return err_set(err, ERR_INVALID,
                           "'%.60s' is not a time with clear units, such as 90s, 15m, 7d, "
                           "12:00:00 or 1-12:00:00",
                           text);
        total += amount * unit;
    } while (*at);
    return finish(text, total, seconds, err);
}

static void format(struct buf *out, int64_t seconds, bool full)
{
    uint64_t total = (uint64_t)GREATER(seconds, 0);
    if (total >= DAY_S) {
        number_format(out, total / DAY_S, 0);
        buf_add_char(out, '-');
    }
    if (full || total >= HOUR_S) {
        number_format(out, total % DAY_S / HOUR_S, full || total >= DAY_S ? 2 : 0);
        buf_add_char(out, ':');
    }
    number_format(out, total % HOUR_S / MINUTE_S, full || total >= HOUR_S ? 2 : 0);
    buf_add_char(out, ':');
    number_format(out, total % MINUTE_S, 2);
}

void duration_format_short(struct buf *out, int64_t seconds)
{
    format(out, seconds, false);
}

void duration_format_full(struct buf *out, int64_t seconds)
{
    format(out, seconds, true);
}
