/* cron_times.c - the five fields of a line of a crontab. */
#include <string.h>

#include "base/number.h"
#include "dialect/slurm/crontab.h"

enum {
    NAME_LETTERS = 3,
    SECOND_SUNDAY = 7,
};

static const struct field {
    const char *what;
    size_t offset;
    uint64_t least;
    uint64_t most;
    const char *names; /* from `least` on */
} fields[] = {
    {"minute", offsetof(CronTimes, minutes), 0, 59, ""},
    {"hour", offsetof(CronTimes, hours), 0, 23, ""},
    {"day of the month", offsetof(CronTimes, days), 1, 31, ""},
    {"month", offsetof(CronTimes, months), 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", offsetof(CronTimes, weekdays), 0, SECOND_SUNDAY, "sunmontuewedthufrisat"},
};

static const char *const shorthands[][2] = {
    {"@yearly", "0 0 1 1 *"},   {"@annually", "0 0 1 1 *"},   {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},   {"@daily", "0 0 * * *"},      {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},   {"@elevenses", "0 11 * * *"}, {"@fika", "0 15 * * *"},
    {"@teatime", "0 16 * * *"},
};

static bool read_value(const struct field *field, const char **at, uint64_t *value)
{
    for (size_t i = 0; field->names[i * NAME_LETTERS]; i++) {
        if (strncasecmp(*at, field->names + i * NAME_LETTERS, NAME_LETTERS) == 0) {
            *at += NAME_LETTERS;
            *value = field->least + i;
            return true;
        }
    }
    return number_scan(at, value) && *value >= field->least && *value <= field->most;
}

static bool skips(const char **at, char mark)
{
    bool is_there = **at == mark;
    *at += is_there;
    return is_there;
}

static bool read_range(const struct field *field, const char **at, uint64_t *set)
{
    uint64_t first = field->least;
    uint64_t last = field->most;
    uint64_t step = 1;
    if (!skips(at, '*')) {
        if (!read_value(field, at, &first))
            return false;
        last = **at == '/' ? last : first;
        if (skips(at, '-') && !read_value(field, at, &last))
            return false;
    }
    if (skips(at, '/') && (!number_scan(at, &step) || step == 0 || step > field->most + 1))
        return false;
    if (field->most == SECOND_SUNDAY && last == 0 && first > 0)
        last = SECOND_SUNDAY;
    for (uint64_t value = first; value <= last; value += step)
        *set |= UINT64_C(1) << (field->most == SECOND_SUNDAY ? value % SECOND_SUNDAY : value);
    return first <= last;
}

static enum err_code read_fields(const char **cursor, CronTimes *times, struct err *err)
{
    times->either_day = true;
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const char *word = *cursor + words_blank_length(*cursor);
        uint64_t *set = (uint64_t *)((char *)times + field->offset);
        *cursor = word;
        bool is_sound = read_range(field, cursor, set);
        while (is_sound && skips(cursor, ','))
            is_sound = read_range(field, cursor, set);
        if (!is_sound || (**cursor && words_blank_length(*cursor) == 0))
            return err_set(err, ERR_INVALID,
                           "'%.*s' is not a %s from %d to %d, a range or list of them, or *",
                           (int)LESSER(strcspn(word, " \t"), 40), word, field->what,
                           (int)field->least, (int)field->most);
        if (*word == '*' && (set == &times->days || set == &times->weekdays))
            times->either_day = false;
    }
    return ERR_NONE;
}

enum err_code slurm_read_cron_times(const char **cursor, CronTimes *times, struct err *err)
{
    if (**cursor != '@')
        return read_fields(cursor, times, err);
    size_t length = strcspn(*cursor, " \t");
    for (size_t i = 0; i < COUNT_OF(shorthands); i++) {
        if (strlen(shorthands[i][0]) == length &&
            strncasecmp(*cursor, shorthands[i][0], length) == 0) {
            const char *spelt_out = shorthands[i][1];
            *cursor += length;
            return read_fields(&spelt_out, times, err);
        }
    }
    return err_set(err, ERR_INVALID, "'%.*s' is not a time such as @hourly, @daily or @weekly",
                   (int)LESSER(length, 40), *cursor);
}
