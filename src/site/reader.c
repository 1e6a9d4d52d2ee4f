#include "site/reader.h"

#include <string.h>

#include "base/text.h"

enum err_code reader_blame(struct reader *reader, size_t line, const struct err *err)
{
    reader->fault_line = line;
    return err->code;
}

static const struct key *find_key(const struct key_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->keys[i].name, name) == 0)
            return &table->keys[i];
    return NULL;
}

static void advise_on_key(struct buf *advice, const struct key_table *table,
                          const struct member *member)
{
    struct spelling spelling = {.typed = member->key->text};
    for (size_t i = 0; i < table->count; i++)
        spelling_offer(&spelling, table->keys[i].name);
    if (spelling_is_close(&spelling)) {
        buf_printf(advice, "did you mean '%s'?", spelling.nearest);
        return;
    }
    if (member->value->kind == VALUE_NOTHING && strchr(spelling.typed, ':'))
        buf_add_text(advice, "a colon needs a space after it; ");
    else if (member->value->kind == VALUE_NOTHING)
        buf_add_text(advice, "inside {...} a value with commas needs quotes; ");

    for (size_t i = 0; i < table->count; i++)
        buf_printf(advice, "%s%s", i ? ", " : "the keys are ", table->keys[i].name);
    buf_printf(advice, " (the nearest is '%s')", spelling.nearest);
}

static enum err_code check_key(struct reader *reader, const struct key_table *table,
                               const struct member *member, struct err *err)
{
    const char *name = member->key->text;
    if (find_key(table, name) ||
        (table->ignored_prefix && text_starts_with(name, table->ignored_prefix)))
        return ERR_NONE;
    AUTO_BUF struct buf advice = {0};
    advise_on_key(&advice, table, member);
    return reader_fail(reader, member->key->line, err, ERR_INVALID, "unknown key '%.60s' in %s; %s",
                       name, table->subject, buf_text(&advice));
}

static enum err_code read_member(struct reader *reader, const struct key *key,
                                 const struct member *member, void *target, struct err *err)
{
    const struct key *outer = reader->key;
    reader->key = key;
    enum err_code code = key->read(reader, member->value, (char *)target + key->field, err);
    reader->key = outer;
    if (!code || reader->fault_line)
        return code;
    reader->fault_line = member->key->line;
    return err_prefix(err, "%s", key->name);
}

static enum err_code read_usual(struct reader *reader, const struct key *key, size_t line,
                                void *target, struct err *err)
{
    struct value value = {*key->usual ? VALUE_TEXT : VALUE_NOTHING, line, key->usual};
    return read_member(reader, key, &(struct member){&value, &value}, target, err);
}

enum err_code reader_read_map(struct reader *reader, const struct key_table *table,
                              const struct value *map, void *target, struct err *err)
{
    if (map->kind != VALUE_MAP && map->kind != VALUE_NOTHING)
        return reader_fail(reader, map->line, err, ERR_INVALID,
                           "%s must be made of keys with values, such as '%s: ...'", table->subject,
                           table->keys[0].name);
    for (size_t i = 0; i < map->count; i++)
        TRY(check_key(reader, table, &map->members[i], err));
    for (const struct key *key = table->keys; key < table->keys + table->count; key++) {
        const struct member *member = value_find(map, key->name);
        if (member)
            TRY(read_member(reader, key, member, target, err));
        else if (key->usual)
            TRY(read_usual(reader, key, map->line, target, err));
        else if (key->required)
            return reader_fail(reader, map->line, err, ERR_INVALID, "%s needs '%s'", table->subject,
                               key->name);
    }
    return ERR_NONE;
}

enum err_code reader_read_list(struct reader *reader, const struct value *list, key_fn *read,
                               void *field, struct err *err)
{
    if (list->kind != VALUE_LIST && list->kind != VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "this must be a list, with '- ' before each entry");
    for (size_t i = 0; i < list->count; i++)
        TRY(read(reader, list->members[i].value, field, err));
    return ERR_NONE;
}

enum err_code reader_check_count(const struct value *value, size_t most, struct err *err)
{
    if (value->count > most)
        return err_set(err, ERR_TOO_BIG, "there are %zu, and the limit is %zu", value->count, most);
    return ERR_NONE;
}

enum err_code reader_check_new(struct reader *reader, GHashTable *table, const char *kind,
                               const char *name, size_t line, struct err *err)
{
    const struct declaration *earlier = g_hash_table_lookup(table, name);
    if (earlier)
        return reader_fail(reader, line, err, ERR_INVALID,
                           "the %s '%s' is declared twice; it is also on line %zu", kind, name,
                           earlier->line);
    return ERR_NONE;
}

enum err_code reader_declare(struct reader *reader, GHashTable *table, const char *kind,
                             const char *name, size_t line, struct err *err)
{
    TRY(reader_check_new(reader, table, kind, name, line, err));
    struct declaration declaration = {g_hash_table_size(table), line};
    g_hash_table_insert(table, (char *)name,
                        arena_copy(reader->arena, &declaration, sizeof declaration));
    return ERR_NONE;
}
