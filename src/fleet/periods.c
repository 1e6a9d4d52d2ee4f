#include "fleet/periods.h"

#include <glib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "dialect/slurm/instants.h"
#include "site/date.h"

/* Lengths in months. A month is counted from the start of the year 0. */
enum {
    MONTH = 1,
    QUARTER = 3,
    YEAR = 12,
};

static int64_t start_of(int month)
{
    struct tm wall = {
        .tm_year = month / YEAR - 1900, .tm_mon = month % YEAR, .tm_mday = 1, .tm_isdst = -1};
    return (int64_t)mktime(&wall) * 1000;
}

static struct tm wall_at(int64_t instant_ms)
{
    struct tm wall = {0};
    localtime_r(&(time_t){instant_ms / 1000}, &wall);
    return wall;
}

/* The first month of the period of that length in which the instant lies. */
static int month_at(int64_t instant_ms, int length)
{
    struct tm wall = wall_at(instant_ms);
    return ((wall.tm_year + 1900) * YEAR + wall.tm_mon) / length * length;
}

static const char *name_of(int month, int length, struct arena *arena)
{
    if (length == YEAR)
        return arena_printf(arena, "%d", month / YEAR);
    return arena_printf(arena, length == QUARTER ? "%d-Q%d" : "%d-%02d", month / YEAR,
                        month % YEAR / length + 1);
}

static const char *name_of_span(int64_t since_ms, int64_t until_ms, struct arena *arena)
{
    struct tm first = wall_at(since_ms);
    struct tm last = wall_at(until_ms - 1);
    return arena_printf(arena, "%d-%02d-%02d/%d-%02d-%02d", first.tm_year + 1900, first.tm_mon + 1,
                        first.tm_mday, last.tm_year + 1900, last.tm_mon + 1, last.tm_mday);
}

static enum err_code read_length(const char *text, int *length, struct err *err)
{
    static const char *const names[] = {[MONTH] = "month", [QUARTER] = "quarter", [YEAR] = "year"};
    for (*length = MONTH; *length <= YEAR; ++*length)
        if (names[*length] && strcasecmp(text, names[*length]) == 0)
            return ERR_NONE;
    return err_set(err, ERR_INVALID, "--by: '%.60s' is not one of month, quarter and year", text);
}

static enum err_code read_period(const char *text, int *month, int *length, struct err *err)
{
    if (!g_regex_match_simple("^\\d{4}(-?Q[1-4]|-0?[1-9]|-1[0-2])?$", text, G_REGEX_CASELESS, 0))
        return err_set(err, ERR_INVALID, "--period: '%.60s' is not like 2030, 2030-Q2 or 2030-04",
                       text);
    char *rest = NULL;
    *month = (int)strtol(text, &rest, 10) * YEAR;
    *length = !*rest ? YEAR : strpbrk(rest, "Qq") ? QUARTER : MONTH;
    if (*rest)
        *month += ((int)strtol(rest + strspn(rest, "-Qq"), NULL, 10) - 1) * *length;
    return ERR_NONE;
}

static void add_period(struct periods *periods, const char *name, int64_t until_ms,
                       struct arena *arena)
{
    size_t bound_count = periods->count + 1;
    ARENA_PUSH(arena, periods->bounds_ms, bound_count, until_ms);
    ARENA_PUSH(arena, periods->names, periods->count, name);
}

static void cut(int64_t since_ms, int64_t until_ms, int length, struct arena *arena,
                struct periods *periods)
{
    size_t bound_count = 0;
    *periods = (struct periods){0};
    ARENA_PUSH(arena, periods->bounds_ms, bound_count, since_ms);
    if (!length) {
        add_period(periods, name_of_span(since_ms, until_ms, arena), until_ms, arena);
        return;
    }
    for (int month = month_at(since_ms, length); start_of(month) < until_ms; month += length)
        add_period(periods, name_of(month, length, arena),
                   LESSER(start_of(month + length), until_ms), arena);
}

enum err_code periods_read(const struct period_options *options, int64_t now_ms,
                           struct arena *arena, struct periods *periods, struct err *err)
{
    if (options->period && (options->since || options->until))
        return err_set(err, ERR_INVALID, "give either --period, or --since and --until");
    int64_t until_ms = now_ms;
    TRY(slurm_parse_time_or_age("--until", options->until, clock_wall_ms(), &until_ms, err));
    until_ms = LESSER(until_ms, now_ms);
    int length = options->by ? YEAR : MONTH;
    int month = month_at(until_ms - 1, length);
    if (options->period) {
        TRY(read_period(options->period, &month, &length, err));
        until_ms = LESSER(start_of(month + length), now_ms);
    }
    int64_t since_ms = start_of(month);
    TRY(slurm_parse_time_or_age("--since", options->since, clock_wall_ms(), &since_ms, err));
    if (since_ms >= until_ms)
        return err_set(err, ERR_INVALID, "the period %s",
                       since_ms >= now_ms ? "has not begun" : "must begin before it ends");
    if (since_ms < start_of(DATE_FIRST_YEAR * YEAR))
        return err_set(err, ERR_INVALID, "the period cannot begin before %d", DATE_FIRST_YEAR);
    if (options->by)
        TRY(read_length(options->by, &length, err));
    cut(since_ms, until_ms, options->since && !options->by ? 0 : length, arena, periods);
    return ERR_NONE;
}
