/* When a scan, purge or backup recurs: "every 6h", "daily 02:30", "weekly sun", "monthly 15". */
#include <string.h>

#include "base/number.h"
#include "model/wire.h"
#include "site/storage_rules.h"
#include "site/values.h"

enum {
    DEFAULT_MINUTE = 2 * 60,
    LAST_DAY_OF_EVERY_MONTH = 28,
};

static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};

static bool read_clock(const char *word, Schedule *schedule)
{
    uint64_t hour = 0;
    uint64_t minute = 0;
    if (!number_scan(&word, &hour) || *word++ != ':' || strlen(word) != 2 ||
        !number_scan(&word, &minute) || *word || hour > 23 || minute > 59)
        return false;
    schedule->minute_of_day = (uint32_t)(hour * 60 + minute);
    return true;
}

static bool read_day(const char *word, Schedule *schedule)
{
    uint64_t day = 0;
    for (size_t i = 0; schedule->kind == SCHEDULE__KIND__WEEKLY && i < COUNT_OF(weekdays); i++)
        if (strlen(word) >= 3 && strncasecmp(word, weekdays[i], strlen(word)) == 0)
            day = i + 1;
    if (schedule->kind == SCHEDULE__KIND__MONTHLY && (!number_scan(&word, &day) || *word))
        return false;
    if (day < 1 || day > LAST_DAY_OF_EVERY_MONTH)
        return false;
    schedule->day = (uint32_t)day;
    return true;
}

static bool read_calendar(const struct strlist *words, Schedule *schedule)
{
    const char *first = words->count ? words->items[0] : "";
    if (strcasecmp(first, "daily") == 0) {
        schedule->kind = SCHEDULE__KIND__DAILY;
    } else if (strcasecmp(first, "weekly") == 0) {
        schedule->kind = SCHEDULE__KIND__WEEKLY;
        schedule->day = COUNT_OF(weekdays);
    } else if (strcasecmp(first, "monthly") == 0) {
        schedule->kind = SCHEDULE__KIND__MONTHLY;
        schedule->day = 1;
    } else {
        return false;
    }
    schedule->minute_of_day = DEFAULT_MINUTE;
    size_t at = 1;
    if (at < words->count && read_day(words->items[at], schedule))
        at++;
    if (at < words->count && read_clock(words->items[at], schedule))
        at++;
    return at == words->count;
}

static char *show_calendar(struct arena *arena, const Schedule *schedule)
{
    const char *when = "daily";
    if (schedule->kind == SCHEDULE__KIND__WEEKLY)
        when = arena_printf(arena, "weekly %.3s", weekdays[schedule->day - 1]);
    if (schedule->kind == SCHEDULE__KIND__MONTHLY)
        when = arena_printf(arena, "monthly %u", schedule->day);
    return arena_printf(arena, "%s %02u:%02u", when, schedule->minute_of_day / 60,
                        schedule->minute_of_day % 60);
}

enum err_code rules_read_schedule(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    TRY(value_check_text(value, err));
    *(Schedule **)field = NULL;
    if (value_is_none(value))
        return ERR_NONE;
    Schedule *schedule = wire_new(reader->arena, &schedule__descriptor);
    schedule->time_zone = (char *)(reader->site->time_zone ? reader->site->time_zone : "UTC");
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, " \t");
    if (words.count == 1 && strcasecmp(words.items[0], "hourly") == 0) {
        schedule->interval_s = 3600;
        schedule->text = "hourly";
    } else if (words.count == 2 && strcasecmp(words.items[0], "every") == 0) {
        const struct value interval = {.kind = VALUE_TEXT, .text = words.items[1]};
        TRY(value_read_time(reader, &interval, &schedule->interval_s, err));
        schedule->text = arena_printf(reader->arena, "every %s", interval.text);
    } else if (read_calendar(&words, schedule)) {
        schedule->text = show_calendar(reader->arena, schedule);
    } else {
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a schedule such as hourly, every 6h, daily 02:30, weekly "
                       "sun 03:00 or monthly 15 03:00 (up to day %d)",
                       value->text, LAST_DAY_OF_EVERY_MONTH);
    }
    *(Schedule **)field = schedule;
    return ERR_NONE;
}
