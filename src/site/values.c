#include "site/values.h"

#include <limits.h>
#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/prose.h"
#include "base/size.h"
#include "base/text.h"
#include "model/account.h"
#include "model/job.h"
#include "model/limits.h"
#include "site/date.h"
#include "site/limits.h"

enum err_code value_check_text(const struct value *value, struct err *err)
{
    if (value->kind == VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "a value is missing");
    if (value->kind != VALUE_TEXT)
        return err_set(err, ERR_INVALID, "a single value belongs here, not a %s",
                       value->kind == VALUE_LIST ? "list" : "map");
    return ERR_NONE;
}

enum err_code value_read_each(struct reader *reader, const struct value *value, key_fn *read,
                              void *field, struct err *err)
{
    bool listed = value->kind == VALUE_LIST;
    for (size_t i = 0; i < (listed ? value->count : 1); i++) {
        const struct value *item = listed ? value->members[i].value : value;
        if (value_check_text(item, err) || read(reader, item, field, err)) {
            if (listed)
                reader->fault_line = item->line;
            return err->code;
        }
    }
    return ERR_NONE;
}

enum err_code value_check_name(const char *name, const char *punctuation, struct err *err)
{
    if (strlen(name) > SITE_LONGEST_NAME)
        return err_set(err, ERR_TOO_BIG, "'%.40s...' is longer than the limit of %d characters",
                       name, SITE_LONGEST_NAME);
    bool sound = g_ascii_isalnum(*name);
    for (const char *at = name; sound && *at; at++)
        sound = g_ascii_isalnum(*at) || strchr(punctuation, *at);
    if (!sound)
        return err_set(err, ERR_INVALID,
                       "'%s' is not a name: start with a letter or digit, and go on with ASCII "
                       "letters, digits or any of '%s'",
                       name, punctuation);
    return ERR_NONE;
}

enum err_code value_read_name(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(value_check_name(value->text, NAME_PUNCTUATION, err));
    *(const char **)field = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

enum err_code value_check_printable(const char *word, struct err *err)
{
    if (strlen(word) >= PATH_MAX)
        return err_set(err, ERR_TOO_BIG, "'%.40s...' is longer than the limit of %d bytes", word,
                       PATH_MAX - 1);
    AUTO_BUF struct buf shown = {0};
    text_add_printable(&shown, word);
    if (strcmp(buf_text(&shown), word) != 0)
        return err_set(err, ERR_INVALID, "'%.60s' holds a control character", buf_text(&shown));
    return *word ? ERR_NONE : err_set(err, ERR_INVALID, "a value is missing");
}

enum err_code site_check_name(const char *name, struct err *err)
{
    return value_check_name(name, NAME_PUNCTUATION, err);
}

enum err_code site_check_text(const char *text, struct err *err)
{
    TRY(value_check_printable(text, err));
    if (strlen(text) > SITE_LONGEST_TEXT)
        return err_set(err, ERR_TOO_BIG, "'%.40s...' is longer than the limit of %d bytes", text,
                       SITE_LONGEST_TEXT);
    return ERR_NONE;
}

enum err_code value_check_path(const char *word, struct err *err)
{
    TRY(value_check_printable(word, err));
    if (*word != '/')
        return err_set(err, ERR_INVALID, "'%.60s' must be a full path, starting with /", word);
    return ERR_NONE;
}

enum err_code value_read_path(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(value_check_path(value->text, err));
    *(char **)field = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

enum err_code value_read_line(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(site_check_text(value->text, err));
    *(char **)field = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

enum err_code value_read_text(struct reader *reader, const struct value *value, void *text,
                              struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(value_check_printable(value->text, err));
    *(char **)text = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

static enum err_code read_date(struct reader *reader, const struct value *value, bool may_have_time,
                               char **text, struct err *err)
{
    struct date_text date;
    TRY(value_check_text(value, err));
    TRY(date_parse(value->text, may_have_time, &date, err));
    *text = arena_strdup(reader->arena, date.text);
    return ERR_NONE;
}

enum err_code value_read_day(struct reader *reader, const struct value *value, void *text,
                             struct err *err)
{
    return read_date(reader, value, false, text, err);
}

enum err_code value_read_day_or_time(struct reader *reader, const struct value *value, void *text,
                                     struct err *err)
{
    return read_date(reader, value, true, text, err);
}

static enum err_code add_words(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    const struct word_list *list = field;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, list->separators ? list->separators : "");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = list->separators ? g_strstrip(words.items[i]) : words.items[i];
        if (!*word)
            continue;
        TRY(list->check(word, err));
        ARENA_PUSH(reader->arena, *list->items, *list->count, arena_strdup(reader->arena, word));
    }
    return ERR_NONE;
}

enum err_code value_add_words(struct reader *reader, const struct value *value,
                              struct word_list list, struct err *err)
{
    if (value->kind == VALUE_NOTHING)
        return ERR_NONE;
    return value_read_each(reader, value, add_words, &list, err);
}

enum err_code value_read_words(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    struct word_list list = {field, reader_count_of(reader, field), reader->key->check,
                             reader->key->separators};
    *list.items = NULL;
    *list.count = 0;
    return value_add_words(reader, value, list, err);
}

static enum err_code parse_within(const struct value *value, int64_t least, int64_t most,
                                  uint32_t *field, struct err *err)
{
    int64_t number = 0;
    TRY(value_check_text(value, err));
    TRY(number_parse(value->text, least, most, &number, err));
    *field = (uint32_t)number;
    return ERR_NONE;
}

enum err_code value_read_number(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    return parse_within(value, 1, LIMIT_COUNT, field, err);
}

enum err_code value_read_within(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    return parse_within(value, reader->key->least, reader->key->most, field, err);
}

enum err_code value_read_big_number(UNUSED struct reader *reader, const struct value *value,
                                    void *field, struct err *err)
{
    int64_t count = 0;
    TRY(value_check_text(value, err));
    TRY(number_parse(value->text, 1, INT64_MAX, &count, err));
    *(uint64_t *)field = (uint64_t)count;
    return ERR_NONE;
}

enum err_code value_parse_decimal(const struct value *value, int64_t most, long double *number,
                                  struct err *err)
{
    TRY(value_check_text(value, err));
    const char *cursor = value->text;
    if (!number_scan_decimal(&cursor, number) || *cursor || *number > most)
        return err_set(err, ERR_INVALID, "'%.60s' is not a number from 0 to %lld", value->text,
                       (long long)most);
    return ERR_NONE;
}

enum err_code value_read_factor(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    long double number = 0;
    TRY(value_parse_decimal(value, ACCOUNT_MOST_FACTOR, &number, err));
    *(double *)field = (double)number;
    return ERR_NONE;
}

enum err_code value_read_choice(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    const char *const *choices = reader->key->choices;
    TRY(value_check_text(value, err));
    size_t count = 0;
    for (; choices[count]; count++) {
        if (strcasecmp(value->text, choices[count]) == 0) {
            *(int *)field = (int)count;
            return ERR_NONE;
        }
    }
    if (count == 2)
        return err_set(err, ERR_INVALID, "'%.60s' is neither %s nor %s", value->text, choices[0],
                       choices[1]);
    return err_set(err, ERR_INVALID, "'%.60s' is none of %s", value->text,
                   prose_list(reader->arena, (char *const *)choices, count));
}

enum err_code value_read_flag(UNUSED struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    static const struct {
        const char *word;
        bool meaning;
    } words[] = {{"true", true},   {"yes", true}, {"on", true},
                 {"false", false}, {"no", false}, {"off", false}};
    TRY(value_check_text(value, err));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(value->text, words[i].word) == 0) {
            *(bool *)field = words[i].meaning;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is neither true nor false", value->text);
}

enum err_code value_read_wire_flag(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    bool flag = false;
    TRY(value_read_flag(reader, value, &flag, err));
    *(protobuf_c_boolean *)field = flag;
    return ERR_NONE;
}

enum err_code value_read_bytes(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    uint64_t mib = 0;
    TRY(value_check_text(value, err));
    TRY(size_parse_storage(value->text, &mib, err));
    if (mib == 0)
        return err_set(err, ERR_INVALID, "the size must be above 0");
    *(uint64_t *)field = mib << 20;
    return ERR_NONE;
}

enum err_code value_read_size(UNUSED struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    uint64_t *mib = field;
    TRY(value_check_text(value, err));
    TRY(size_parse(value->text, 0, mib, err));
    return *mib ? ERR_NONE : err_set(err, ERR_INVALID, "the size must be above 0");
}

enum err_code value_read_time(UNUSED struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    int64_t *seconds = field;
    TRY(value_check_text(value, err));
    TRY(duration_parse(value->text, seconds, err));
    return *seconds ? ERR_NONE : err_set(err, ERR_INVALID, "the time must be at least 1s");
}

enum err_code value_read_pause(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_check_text(value, err));
    *(int64_t *)field = 0;
    return g_str_equal(value->text, "0") ? ERR_NONE : duration_parse(value->text, field, err);
}

enum err_code value_read_period(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    _Static_assert(DURATION_LONGEST_S <= UINT32_MAX, "any duration fits");
    int64_t seconds = 0;
    TRY(value_read_time(reader, value, &seconds, err));
    *(uint32_t *)field = (uint32_t)seconds;
    return ERR_NONE;
}

bool value_is_unlimited(const struct value *value)
{
    return strcasecmp(value->text, "unlimited") == 0 || strcasecmp(value->text, "infinite") == 0;
}

bool value_is_none(const struct value *value)
{
    return strcasecmp(value->text, "none") == 0 || strcasecmp(value->text, "never") == 0 ||
           strcasecmp(value->text, "false") == 0;
}

enum err_code value_read_time_limit(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    if (!value_is_unlimited(value))
        return value_read_time(reader, value, field, err);
    *(int64_t *)field = TIME_UNLIMITED;
    return ERR_NONE;
}
