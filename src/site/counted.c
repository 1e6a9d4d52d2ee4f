/* Things that are declared as a map from a name to a count: a node's GPUs, and licences. */
#include <string.h>

#include "base/number.h"
#include "model/limits.h"
#include "model/wire.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

typedef enum err_code counted_fn(struct reader *reader, const struct value *name, uint32_t count,
                                 void *field, struct err *err);

static enum err_code read_counts(struct reader *reader, const struct value *map,
                                 const char *example, counted_fn *add, void *field, struct err *err)
{
    if (map->kind != VALUE_MAP && map->kind != VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "this must be names with counts, as in {%s}", example);
    for (const struct member *member = map->members; member < map->members + map->count; member++) {
        int64_t count = 0;
        if (value_check_text(member->value, err) ||
            number_parse(member->value->text, 0, LIMIT_COUNT, &count, err) ||
            add(reader, member->key, (uint32_t)count, field, err)) {
            reader->fault_line = member->key->line;
            return err_prefix(err, "%.60s", member->key->text);
        }
    }
    return ERR_NONE;
}

static enum err_code add_gpus(struct arena *arena, const char *type, uint32_t count,
                              Hardware *hardware, struct err *err)
{
    if (hardware->n_gpus + count > LIMIT_NODE_GPUS)
        return err_set(err, ERR_TOO_BIG, "this makes %zu GPUs in a node, and the limit is %d",
                       hardware->n_gpus + count, LIMIT_NODE_GPUS);
    for (uint32_t i = 0; i < count; i++) {
        Gpu *gpu = wire_new(arena, &gpu__descriptor);
        gpu->type = arena_strdup(arena, type);
        gpu->number = (uint32_t)hardware->n_gpus;
        ARENA_PUSH(arena, hardware->gpus, hardware->n_gpus, gpu);
    }
    return ERR_NONE;
}

static enum err_code add_typed_gpus(struct reader *reader, const struct value *type, uint32_t count,
                                    void *hardware, struct err *err)
{
    TRY(value_check_name(type->text, NAME_PUNCTUATION "+", err));
    if (!type->text[strspn(type->text, G_CSET_DIGITS)])
        return err_set(err, ERR_INVALID, "a type needs a letter, or it would be read as a count");
    return add_gpus(reader->arena, type->text, count, hardware, err);
}

enum err_code section_read_gpus(struct reader *reader, const struct value *value, void *hardware,
                                struct err *err)
{
    uint64_t count = 0;
    const char *end = value->text;
    if (number_scan(&end, &count) && !*end)
        return add_gpus(reader->arena, "", (uint32_t)LESSER(count, LIMIT_COUNT), hardware, err);
    return read_counts(reader, value, "v100: 4", add_typed_gpus, hardware, err);
}

enum err_code section_read_gpu_devices(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    const Hardware *hardware = field;
    AUTO_STRLIST struct strlist files = {0};
    TRY(value_read_hosts(reader, value, &files, err));
    if (files.count != hardware->n_gpus)
        return err_set(err, ERR_INVALID, "there are %zu for the %zu in 'gpus'; give one for each",
                       files.count, hardware->n_gpus);
    for (size_t i = 0; i < files.count; i++) {
        TRY(value_check_path(files.items[i], err));
        if (strings_contain(files.items, i, files.items[i]))
            return err_set(err, ERR_INVALID, "'%s' is given twice", files.items[i]);
        Gpu *gpu = hardware->gpus[i];
        char *file = arena_strdup(reader->arena, files.items[i]);
        ARENA_PUSH(reader->arena, gpu->device_files, gpu->n_device_files, file);
    }
    return ERR_NONE;
}

static enum err_code add_licence(struct reader *reader, const struct value *name, uint32_t count,
                                 UNUSED void *field, struct err *err)
{
    struct site *site = reader->site;
    TRY(value_check_name(name->text, NAME_PUNCTUATION "@+", err));
    struct site_licence licence = {arena_strdup(reader->arena, name->text), count};
    TRY(reader_declare(reader, site->storage->licences, "licence", licence.name, name->line, err));
    ARENA_PUSH(reader->arena, site->licences, site->licence_count, licence);
    return ERR_NONE;
}

enum err_code section_read_licences(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    TRY(reader_check_count(value, SITE_MOST_LICENCES, err));
    return read_counts(reader, value, "matlab: 10", add_licence, field, err);
}
