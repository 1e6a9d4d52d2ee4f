#include "dialect/pbs/values.h"

#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/indexset.h"
#include "base/number.h"
#include "base/size.h"
#include "base/strlist.h"
#include "base/time_units.h"
#include "model/limits.h"
#include "model/wire.h"

#define DIGITS "0123456789"

enum {
    WORD_BYTES = 8,
    FIRST_YEAR_OF_LAST_CENTURY = 69,
};

enum err_code pbs_parse_duration(const char *text, int64_t *seconds, struct err *err)
{
    static const int64_t units[] = {1, MINUTE_S, HOUR_S, DAY_S};
    uint64_t fields[COUNT_OF(units)] = {0};
    size_t count = 0;
    const char *at = text;
    bool sound = *at != '\0';
    do {
        if (count == COUNT_OF(fields) || (*at != ':' && !number_scan(&at, &fields[count])))
            sound = false;
        count++;
    } while (sound && *at == ':' && at++);
    bool has_fraction = *at == '.' && at[1];
    if (!sound || at[has_fraction ? 1 + strspn(at + 1, DIGITS) : 0])
        return err_set(err, ERR_INVALID, "'%.60s' is not a time such as 600 (seconds) or 1:30:00",
                       text);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total +=
            (int64_t)LESSER(fields[i], (uint64_t)DURATION_LONGEST_S + 1) * units[count - 1 - i];
    if (total > DURATION_LONGEST_S)
        return err_set(err, ERR_INVALID, "'%.60s' is longer than a century", text);
    *seconds = total + (has_fraction && at[1] >= '5');
    return ERR_NONE;
}

void pbs_format_duration(struct buf *out, int64_t seconds)
{
    number_format(out, (uint64_t)seconds / HOUR_S, 2);
    buf_add_char(out, ':');
    number_format(out, (uint64_t)seconds / 60 % 60, 2);
    buf_add_char(out, ':');
    number_format(out, (uint64_t)seconds % 60, 2);
}

enum err_code pbs_parse_size(const char *text, uint64_t *mib, struct err *err)
{
    const char *unit = text;
    long double amount = 0;
    if (!number_scan_decimal(&unit, &amount))
        return err_set(err, ERR_INVALID, "'%.60s' is not a size such as 500mb or 4gb", text);
    size_t letters = strlen(unit);
    bool in_words = letters > 0 && strchr("wW", unit[letters - 1]);
    bool in_bytes = letters == 0 || (letters == 1 && strchr("bBwW", *unit));
    if (!in_words && !in_bytes)
        return size_parse(text, 0, mib, err);
    amount = amount * (in_words ? WORD_BYTES : 1) / (in_bytes ? 1024 : 1);
    AUTO_FREE char *plain =
        xasprintf("%.4Lf%.*s", amount, in_bytes ? 1 : (int)letters - 1, in_bytes ? "K" : unit);
    return size_parse(plain, 0, mib, err);
}

void pbs_format_size(struct buf *out, uint64_t mib)
{
    number_format(out, mib % 1024 || !mib ? mib : mib / 1024, 0);
    buf_add_text(out, mib % 1024 || !mib ? "mb" : "gb");
}

/* The pair of digits that is `from_end` pairs before the end of the first `length`. */
static int pair_at(const char *text, size_t length, size_t from_end)
{
    const char *pair = text + length - 2 * from_end;
    return (pair[0] - '0') * 10 + pair[1] - '0';
}

static void fill_date(struct tm *when, const char *text, size_t length)
{
    when->tm_min = pair_at(text, length, 1);
    when->tm_hour = pair_at(text, length, 2);
    if (length >= 6)
        when->tm_mday = pair_at(text, length, 3);
    if (length >= 8)
        when->tm_mon = pair_at(text, length, 4) - 1;
    if (length >= 10)
        when->tm_year = pair_at(text, length, 5);
    if (length == 10 && when->tm_year < FIRST_YEAR_OF_LAST_CENTURY)
        when->tm_year += 100;
    if (length == 12)
        when->tm_year += pair_at(text, length, 6) * 100 - 1900;
    when->tm_sec = text[length] ? pair_at(text, length + 3, 1) : 0;
    when->tm_isdst = -1;
}

enum err_code pbs_parse_instant(const char *text, int64_t now_ms, int64_t *instant_ms,
                                struct err *err)
{
    size_t length = strspn(text, DIGITS);
    const char *rest = text + length;
    bool sound = length >= 4 && length <= 12 && length % 2 == 0 &&
                 (!*rest || (*rest == '.' && strspn(rest + 1, DIGITS) == 2 && !rest[3]));
    time_t now = now_ms / 1000;
    struct tm when;
    localtime_r(&now, &when);
    if (sound)
        fill_date(&when, text, length);
    struct tm settled = when;
    if (mktime(&settled) < now) {
        when.tm_mday += length == 4;
        when.tm_mon += length == 6;
        when.tm_year += length == 8;
    }
    settled = when;
    time_t instant = mktime(&settled);
    if (!sound || when.tm_sec > 59 || when.tm_min > 59 || when.tm_hour > 23 ||
        (length >= 6 && settled.tm_mday != when.tm_mday) ||
        (length >= 8 && settled.tm_mon != when.tm_mon))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a time of the form [[[[CC]YY]MM]DD]hhmm[.SS]", text);
    *instant_ms = GREATER((int64_t)instant * 1000, 1);
    return ERR_NONE;
}

enum err_code pbs_parse_flag(const char *text, bool *flag, struct err *err)
{
    static char *const yes[] = {"true", "t", "yes", "y", "1"};
    static char *const no[] = {"false", "f", "no", "n", "0"};
    *flag = strings_contain_any_case(yes, COUNT_OF(yes), text);
    if (!*flag && !strings_contain_any_case(no, COUNT_OF(no), text))
        return err_set(err, ERR_INVALID, "'%.60s' is neither y nor n", text);
    return ERR_NONE;
}

enum err_code pbs_parse_count(const char *text, uint32_t least, uint32_t *count, struct err *err)
{
    int64_t number = 0;
    TRY(number_parse(text, least, LIMIT_COUNT, &number, err));
    *count = (uint32_t)number;
    return ERR_NONE;
}

char *pbs_next_item(char **list, char separator)
{
    char *item = *list;
    if (!item)
        return NULL;
    item += strspn(item, " \t");
    char *at = item;
    for (; *at && *at != separator; at++) {
        bool opens = (*at == '"' || *at == '\'') && (at == item || at[-1] == '=');
        char *closing = opens ? strchr(at + 1, *at) : NULL;
        if (closing)
            at = closing;
    }
    *list = *at ? at + 1 : NULL;
    *at = '\0';
    return item;
}

char *pbs_cut_value(char *item)
{
    char *value = strchr(item, '=');
    if (!value)
        return NULL;
    *value++ = '\0';
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

enum err_code pbs_parse_id(const char *text, struct arena *arena, JobRef **job, const char **server,
                           struct err *err)
{
    *job = wire_new(arena, &job_ref__descriptor);
    const char *at = text;
    bool sound = number_scan(&at, &(*job)->id);
    const char *closing = sound && *at == '[' ? strchr(at, ']') : NULL;
    if (closing) {
        (*job)->tasks = arena_strndup(arena, at + 1, (size_t)(closing - at) - 1);
        at = closing + 1;
    }
    AUTO_INDEXSET struct indexset tasks = {0};
    if (!sound || (*at && *at != '.' && *at != '@') ||
        (*(*job)->tasks && indexset_parse(&tasks, (*job)->tasks, err)))
        return err_set(err, ERR_INVALID, "illegally formed job identifier: %.80s", text);
    at += *at != '\0';
    *server = arena_strndup(arena, at, strcspn(at, "@"));
    return ERR_NONE;
}

void pbs_format_id(struct buf *out, uint64_t number, const char *tasks, const char *server)
{
    number_format(out, number, 0);
    if (tasks)
        buf_printf(out, "[%s]", tasks);
    if (*server) {
        buf_add_char(out, '.');
        buf_add_text(out, server);
    }
}
