#include "site/app_fields.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "site/values.h"

enum {
    MOST_FIELDS = 50
};

/* Browsers hold no greater whole number exactly. */
#define GREATEST_NUMBER ((INT64_C(1) << 53) - 1)

static const char *const type_names[] = {
    [APP_FIELD_TEXT] = "text",
    [APP_FIELD_NUMBER] = "number",
    [APP_FIELD_CHOICE] = "choice",
    [APP_FIELD_FLAG] = "flag",
    NULL,
};

const char *app_field_type_name(enum app_field_type type)
{
    return type_names[type];
}

char *app_field_variable(const struct app_field *field, struct arena *arena)
{
    char *name = arena_printf(arena, APP_VARIABLE_PREFIX "%s", field->name);
    for (char *at = name; *at; at++)
        *at = g_ascii_toupper(*at);
    return name;
}

static enum err_code settle(const struct app_field *field, struct arena *arena, const char **value,
                            struct err *err)
{
    TRY(value_check_printable(*value, err));
    if (field->type == APP_FIELD_NUMBER) {
        int64_t number = 0;
        TRY(number_parse(*value, field->least, field->most, &number, err));
        *value = arena_printf(arena, "%" PRId64, number);
    } else if (field->type == APP_FIELD_FLAG) {
        bool flag = false;
        TRY(value_read_flag(NULL, &(struct value){VALUE_TEXT, .text = *value}, &flag, err));
        *value = flag ? "true" : "false";
    } else if (field->type == APP_FIELD_CHOICE &&
               !strings_contain(field->choices.items, field->choices.count, *value)) {
        AUTO_BUF struct buf choices = {0};
        strings_join(&choices, field->choices.items, field->choices.count, ", ");
        return err_set(err, ERR_INVALID, "'%.60s' is not one of %s", *value, buf_text(&choices));
    }
    return ERR_NONE;
}

enum err_code app_field_settle(const struct app_field *field, const char *given,
                               struct arena *arena, const char **value, struct err *err)
{
    bool may_be_cleared = field->type == APP_FIELD_TEXT;
    *value = given && (*given || may_be_cleared) ? given : field->usual;
    if (!**value)
        return field->required ? err_set(err, ERR_INVALID, "%s needs a value", field->label)
                               : ERR_NONE;
    return settle(field, arena, value, err) ? err_prefix(err, "%s", field->label) : ERR_NONE;
}

enum err_code app_read_line(struct reader *reader, const struct value *value, void *field,
                            struct err *err)
{
    if (value->kind != VALUE_NOTHING)
        TRY(value_check_text(value, err));
    char *text = arena_strdup(reader->arena, value->kind == VALUE_TEXT ? value->text : "");
    *(const char **)field = g_strstrip(g_strdelimit(text, "\n", ' '));
    return *text ? value_check_printable(text, err) : ERR_NONE;
}

static enum err_code read_name(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_check_text(value, err));
    *(const char **)field = arena_strdup(reader->arena, value->text);
    return value_check_name(value->text, "_", err);
}

static enum err_code read_choices(struct reader *reader, const struct value *value, void *target,
                                  struct err *err)
{
    struct app_field *field = target;
    if (field->type != APP_FIELD_CHOICE)
        return err_set(err, ERR_INVALID, "only a field of the type choice has them");
    if (value->kind != VALUE_LIST)
        return err_set(err, ERR_INVALID, "this must be a list, as in [small, large]");
    return value_add_words(
        reader, value,
        (struct word_list){&field->choices.items, &field->choices.count, value_check_printable},
        err);
}

static enum err_code read_bound(const struct app_field *field, const struct value *value,
                                int64_t *bound, struct err *err)
{
    if (field->type != APP_FIELD_NUMBER)
        return err_set(err, ERR_INVALID, "only a field of the type number has one");
    TRY(value_check_text(value, err));
    return number_parse(value->text, field->least, field->most, bound, err);
}

static enum err_code read_least(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    return read_bound(field, value, &((struct app_field *)field)->least, err);
}

static enum err_code read_most(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    return read_bound(field, value, &((struct app_field *)field)->most, err);
}

static enum err_code read_default(struct reader *reader, const struct value *value, void *target,
                                  struct err *err)
{
    struct app_field *field = target;
    TRY(app_read_line(reader, value, &field->usual, err));
    return *field->usual ? settle(field, reader->arena, &field->usual, err) : ERR_NONE;
}

static const struct key field_keys[] = {
    {"name", read_name, offsetof(struct app_field, name), true},
    {"label", app_read_line, offsetof(struct app_field, label)},
    {"help", app_read_line, offsetof(struct app_field, help)},
    {"type", value_read_choice, offsetof(struct app_field, type), .choices = type_names},
    {"choices", read_choices},
    {"min", read_least},
    {"max", read_most},
    {"default", read_default},
    {"required", value_read_flag, offsetof(struct app_field, required)},
};

struct form {
    struct app *app;
    GHashTable *variables; /* of this file's fields */
};

static enum err_code read_field(struct reader *reader, const struct value *map, void *context,
                                struct err *err)
{
    static const struct key_table table = {"a field", field_keys, COUNT_OF(field_keys)};
    struct form *form = context;
    struct app *app = form->app;
    struct app_field field = {
        .label = "", .help = "", .usual = "", .least = -GREATEST_NUMBER, .most = GREATEST_NUMBER};
    if (map->kind == VALUE_MAP && value_find(map, "choices"))
        field.type = APP_FIELD_CHOICE;
    TRY(reader_read_map(reader, &table, map, &field, err));
    TRY(reader_declare(reader, form->variables, "field's variable",
                       app_field_variable(&field, reader->arena), map->line, err));
    if (field.type == APP_FIELD_CHOICE && field.choices.count == 0)
        return reader_fail(reader, map->line, err, ERR_INVALID, "the field '%s' needs 'choices'",
                           field.name);
    if (!*field.label)
        field.label = field.name;
    if (!*field.usual && field.type == APP_FIELD_CHOICE)
        field.usual = field.choices.items[0];
    if (!*field.usual && field.type == APP_FIELD_FLAG)
        field.usual = "false";

    size_t place = 0;
    while (place < app->field_count && strcasecmp(app->fields[place].name, field.name) != 0)
        place++;
    if (place == MOST_FIELDS)
        return reader_fail(reader, map->line, err, ERR_TOO_BIG, "an app may have %d fields",
                           MOST_FIELDS);
    app->fields[place] = field;
    app->field_count = GREATER(app->field_count, place + 1);
    return ERR_NONE;
}

enum err_code app_read_fields(struct reader *reader, const struct value *value, void *field,
                              struct err *err)
{
    struct app *app = field;
    struct app_field *own = arena_alloc(reader->arena, MOST_FIELDS * sizeof *own);
    for (size_t i = 0; i < app->field_count; i++)
        own[i] = app->fields[i];
    app->fields = own;
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_field, &(struct form){app, variables}, err);
}
