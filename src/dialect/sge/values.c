#include "dialect/sge/values.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/indexset.h"
#include "base/number.h"
#include "dialect/sge/syntax.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

#define MOST_BYTES 0x1p60L

enum {
    FIRST_SHORT_YEAR = 70 /* two digits from here on are of the 1900s */
};

enum err_code sge_parse_answer(const char *text, bool *yes, struct err *err)
{
    *yes = strcasecmp(text, "y") == 0 || strcasecmp(text, "yes") == 0;
    if (*yes || strcasecmp(text, "n") == 0 || strcasecmp(text, "no") == 0)
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "invalid option argument \"%.60s\"; give y or n", text);
}

enum err_code sge_parse_time(const char *text, int64_t *seconds, struct err *err)
{
    *seconds = TIME_UNLIMITED;
    if (strcasecmp(text, "infinity") == 0)
        return ERR_NONE;
    long double total = 0;
    size_t fields = 0;
    const char *at = text;
    do {
        long double field = 0;
        if (isdigit((unsigned char)*at) && !number_scan_decimal(&at, &field))
            break;
        total = total * 60 + field;
        fields++;
    } while (*at == ':' && at++);
    if (*at || !*text || (fields != 1 && fields != 3) || total > DURATION_LONGEST_S)
        return err_set(err, ERR_INVALID, "'%.60s' is not a time value; give seconds, or H:M:S",
                       text);
    *seconds = (int64_t)total + (total > (int64_t)total);
    return ERR_NONE;
}

enum err_code sge_parse_memory(const char *text, uint64_t *bytes, struct err *err)
{
    static const char units[] = "kmgt";
    *bytes = SGE_INFINITE_BYTES;
    if (strcasecmp(text, "infinity") == 0)
        return ERR_NONE;
    const char *at = text;
    long double amount = 0;
    bool has_number = number_scan_decimal(&at, &amount);
    const char *unit = *at ? strchr(units, tolower((unsigned char)*at)) : NULL;
    const char *rest = unit ? at + 1 : at;
    for (const char *power = units; unit && power <= unit; power++)
        amount *= *at == *unit && !*rest ? 1000 : 1024;
    if (!has_number || amount > MOST_BYTES ||
        (*rest && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "ib") != 0))
        return err_set(err, ERR_INVALID, "'%.60s' is not a memory value, as 500M and 4G are", text);
    *bytes = (uint64_t)amount;
    return ERR_NONE;
}

static int two_digits(const char *at)
{
    return (at[0] - '0') * 10 + at[1] - '0';
}

static bool read_date(const char *text, struct tm *when)
{
    size_t length = strspn(text, "0123456789");
    const char *end = text + length;
    bool has_seconds = *end == '.' && strspn(end + 1, "0123456789") == 2 && !end[3];
    if ((length != 8 && length != 10 && length != 12) || (*end && !has_seconds))
        return false;
    when->tm_sec = has_seconds ? two_digits(end + 1) : 0;
    when->tm_min = two_digits(end - 2);
    when->tm_hour = two_digits(end - 4);
    when->tm_mday = two_digits(end - 6);
    when->tm_mon = two_digits(end - 8) - 1;
    if (length == 12)
        when->tm_year = two_digits(text) * 100 + two_digits(text + 2) - 1900;
    else if (length == 10)
        when->tm_year = two_digits(text) + (two_digits(text) < FIRST_SHORT_YEAR ? 100 : 0);
    when->tm_isdst = -1;
    return when->tm_sec < 62 && when->tm_min < 60 && when->tm_hour < 24;
}

enum err_code sge_parse_date(const char *text, int64_t now_ms, int64_t *instant_ms, struct err *err)
{
    struct tm when;
    localtime_r(&(time_t){now_ms / 1000}, &when);
    if (read_date(text, &when)) {
        struct tm typed = when;
        *instant_ms = (int64_t)mktime(&when) * 1000;
        if (*instant_ms > 0 && when.tm_mon == typed.tm_mon && when.tm_mday == typed.tm_mday)
            return ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "Wrong date/time format \"%.60s\"; give [[CC]YY]MMDDhhmm[.SS]",
                   text);
}

static bool scan_range(const char *at, uint64_t *first, uint64_t *last, uint64_t *step)
{
    if (!number_scan(&at, first))
        return false;
    *last = *first;
    if (*at == '-' && (at++, !number_scan(&at, last)))
        return false;
    if (*at == ':' && (at++, !number_scan(&at, step)))
        return false;
    return !*at && *step > 0 && GREATER(*first, GREATER(*last, *step)) <= INDEXSET_LARGEST;
}

enum err_code sge_parse_range(const char *text, struct arena *arena, struct sge_range *range,
                              struct err *err)
{
    uint64_t from = 0;
    uint64_t to = 0;
    uint64_t step = 1;
    AUTO_INDEXSET struct indexset set = {0};
    if (scan_range(text, &from, &to, &step)) {
        *range = (struct sge_range){(uint32_t)LESSER(from, to), (uint32_t)GREATER(from, to),
                                    (uint32_t)step};
        range->tasks = arena_printf(arena, "%u-%u:%u", range->first, range->last, range->step);
    } else if (strchr(text, ',') && !indexset_parse(&set, text, err)) {
        *range =
            (struct sge_range){set.runs->first, set.runs[set.run_count - 1].last,
                               set.run_count == 1 ? set.runs->step : 1, arena_strdup(arena, text)};
    } else {
        return err_set(err, ERR_INVALID, "'%.60s' is not FIRST[-LAST[:STEP]], from 1 to %d%s", text,
                       INDEXSET_LARGEST, strchr(text, '%') ? "; -tc limits tasks at once" : "");
    }
    return range->first ? ERR_NONE : err_set(err, ERR_BAD_ARRAY, "0 is an invalid task id");
}

static enum err_code parse_slots(const char *text, SlotRange *range, struct err *err)
{
    const char *at = text;
    uint64_t least = 1;
    bool has_least = number_scan(&at, &least);
    uint64_t most = least = has_least ? least : 1;
    bool has_most = has_least;
    if (*at == '-') {
        at++;
        has_most = number_scan(&at, &most);
        most = has_most ? most : LIMIT_COUNT;
    }
    if (*at || (!has_least && !has_most) || GREATER(least, most) > LIMIT_COUNT)
        return err_set(err, ERR_INVALID, "'%.60s' is not a number of slots: n, n-m, -m or n-",
                       text);
    if (least == 0 || most == 0)
        return err_set(err, ERR_CANNOT_FIT, "pe range must be greater than zero");
    range->least = (uint32_t)LESSER(least, most);
    range->most = has_most ? (uint32_t)GREATER(least, most) : 0;
    return ERR_NONE;
}

enum err_code sge_parse_parallel(const char *text, struct arena *arena, Parallel **parallel,
                                 struct err *err)
{
    const char *blank = strchrnul(text, ' ');
    struct sge_list ranges = {0};
    TRY(sge_list_add(&ranges, blank, ", ", arena, err));
    if (blank == text || ranges.count == 0)
        return err_set(err, ERR_INVALID, "it takes an environment's name and a number of slots");
    Parallel *made = *parallel = wire_new(arena, &parallel__descriptor);
    made->environment = arena_strndup(arena, text, (size_t)(blank - text));
    for (size_t i = 0; i < ranges.count; i++) {
        SlotRange *range = wire_new(arena, &slot_range__descriptor);
        TRY(parse_slots(ranges.items[i], range, err));
        ARENA_PUSH(arena, made->slots, made->n_slots, range);
    }
    return ERR_NONE;
}

void sge_format_slots(struct buf *out, const Parallel *parallel)
{
    for (size_t i = 0; i < parallel->n_slots; i++) {
        const SlotRange *range = parallel->slots[i];
        buf_printf(out, "%s%u%s", i ? "," : "", range->least,
                   range->most == range->least ? "" : "-");
        if (range->most > range->least)
            number_format(out, range->most, 0);
    }
}

enum err_code sge_parse_mail(const char *text, uint32_t *events, struct err *err)
{
    if (!*text || text[strspn(text, "beasn,")])
        return err_set(err, ERR_INVALID,
                       "Wrong mail options list format \"%.60s\"; its letters are b, e, a, s and n",
                       text);
    if (strchr(text, 'b'))
        *events |= MAIL_EVENT__MAIL_BEGIN;
    if (strchr(text, 'e'))
        *events |= MAIL_EVENT__MAIL_END;
    if (strchr(text, 'a'))
        *events |= MAIL_EVENT__MAIL_FAIL | MAIL_EVENT__MAIL_REQUEUE;
    if (strchr(text, 'n'))
        *events = 0;
    return ERR_NONE;
}

enum err_code sge_check_name(const char *name, struct err *err)
{
    if (!*name || name[strcspn(name, "/:@\\*?\n\t\r")])
        return err_set(err, ERR_UNSUPPORTED,
                       "\"%.60s\" is not a valid object name: it must not be empty, and must not "
                       "contain / : @ \\ * or ?",
                       name);
    if (isdigit((unsigned char)*name))
        return err_set(err, ERR_DENIED,
                       "\"%.60s\" is not a valid object name (cannot start with a digit)", name);
    return ERR_NONE;
}
