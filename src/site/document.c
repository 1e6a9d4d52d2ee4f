/* Built from libyaml's events, since its own loader has no limits and takes repeated keys. */
#include "site/document.h"

#include <glib.h>
#include <string.h>
#include <yaml.h>

#include "base/text.h"
#include "site/limits.h"
#include "site/syntax.h"

#define MERGE_KEY "<<"

struct anchor {
    const struct value *value;
    size_t expanded_bytes;
};

/* A list or map whose end has not been met. */
struct open_value {
    struct value *value;
    const struct value *key; /* one that awaits its value */
    char *anchor_name;
    size_t expanded_before;
};

struct builder {
    struct arena *arena;
    GHashTable *anchors;
    struct open_value open[SITE_MOST_NESTING];
    size_t depth;
    size_t expanded_bytes;
    const struct value *root;
    size_t line;
};

const struct member *value_find(const struct value *map, const char *key)
{
    for (size_t i = 0; i < map->count; i++)
        if (strcmp(map->members[i].key->text, key) == 0)
            return &map->members[i];
    return NULL;
}

static enum err_code add_expanded(struct builder *builder, size_t bytes, struct err *err)
{
    builder->expanded_bytes += bytes;
    if (builder->expanded_bytes > SITE_MOST_EXPANDED_BYTES)
        return err_set(err, ERR_TOO_BIG,
                       "with its aliases written out, the file passes the limit of %d MiB",
                       SITE_MOST_EXPANDED_BYTES >> 20);
    return ERR_NONE;
}

static enum err_code attach(struct builder *builder, const struct value *value, struct err *err)
{
    if (builder->depth == 0) {
        if (!builder->root || builder->root->kind == VALUE_NOTHING)
            builder->root = value;
        return ERR_NONE;
    }
    struct open_value *parent = &builder->open[builder->depth - 1];
    if (parent->value->kind == VALUE_MAP && !parent->key) {
        if (value->kind == VALUE_LIST || value->kind == VALUE_MAP)
            return err_set(err, ERR_INVALID, "a key must be a word, not a list or a map");
        parent->key = value;
        return ERR_NONE;
    }
    struct member member = {parent->key, value};
    ARENA_PUSH(builder->arena, parent->value->members, parent->value->count, member);
    parent->key = NULL;
    return ERR_NONE;
}

static enum err_code begin_value(struct builder *builder, enum value_kind kind,
                                 const yaml_char_t *anchor, const yaml_char_t *tag,
                                 struct open_value *begun, struct err *err)
{
    bool follows_root = builder->root && builder->root->kind != VALUE_NOTHING;
    if (follows_root && kind != VALUE_NOTHING)
        return err_set(err, ERR_INVALID,
                       "a second document starts here; a site file is one, so remove the '---'");
    if (tag && !text_starts_with((const char *)tag, "tag:yaml.org,2002:"))
        return err_set(err, ERR_UNSUPPORTED, "the tag '%.60s' is not supported", tag);
    *begun = (struct open_value){
        .value = arena_alloc(builder->arena, sizeof(struct value)),
        .anchor_name = anchor ? arena_strdup(builder->arena, (const char *)anchor) : NULL,
        .expanded_before = builder->expanded_bytes,
    };
    *begun->value = (struct value){.kind = kind, .line = builder->line, .text = ""};
    return add_expanded(builder, SITE_BYTES_PER_VALUE, err);
}

/* An anchor takes effect only here, so no value can contain itself. */
static enum err_code end_value(struct builder *builder, const struct open_value *ended,
                               struct err *err)
{
    if (ended->anchor_name) {
        struct anchor anchor = {ended->value, builder->expanded_bytes - ended->expanded_before};
        g_hash_table_insert(builder->anchors, ended->anchor_name,
                            arena_copy(builder->arena, &anchor, sizeof anchor));
    }
    return attach(builder, ended->value, err);
}

static enum err_code add_scalar(struct builder *builder, const yaml_event_t *event, struct err *err)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length)
        return err_set(err, ERR_INVALID, "a value holds a NUL character");
    bool null = event->data.scalar.plain_implicit && g_strv_contains(nulls, text);
    struct open_value scalar;
    TRY(begin_value(builder, null ? VALUE_NOTHING : VALUE_TEXT, event->data.scalar.anchor,
                    event->data.scalar.tag, &scalar, err));
    TRY(add_expanded(builder, event->data.scalar.length, err));
    scalar.value->text = arena_strdup(builder->arena, text);
    return end_value(builder, &scalar, err);
}

static enum err_code add_alias(struct builder *builder, const yaml_char_t *name, struct err *err)
{
    const struct anchor *anchor = g_hash_table_lookup(builder->anchors, name);
    if (!anchor)
        return err_set(err, ERR_INVALID, "*%.60s needs a value marked &%.60s that ends before it",
                       name, name);
    TRY(add_expanded(builder, anchor->expanded_bytes, err));
    return attach(builder, anchor->value, err);
}

static enum err_code open_collection(struct builder *builder, enum value_kind kind,
                                     const yaml_char_t *anchor, const yaml_char_t *tag,
                                     struct err *err)
{
    if (builder->depth == SITE_MOST_NESTING)
        return err_set(err, ERR_TOO_BIG, "lists and maps nest deeper than the limit of %d",
                       SITE_MOST_NESTING);
    return begin_value(builder, kind, anchor, tag, &builder->open[builder->depth++], err);
}

static enum err_code merge_one(struct builder *builder, struct value *map, GHashTable *keys,
                               const struct value *source, struct err *err)
{
    if (source->kind != VALUE_MAP)
        return err_set(err, ERR_INVALID, MERGE_KEY " takes a map such as *name, or a list of them");
    for (size_t i = 0; i < source->count; i++)
        if (g_hash_table_add(keys, (char *)source->members[i].key->text))
            ARENA_PUSH(builder->arena, map->members, map->count, source->members[i]);
    return ERR_NONE;
}

/* A map's own keys win over merged ones, and an earlier source over a later one. */
static enum err_code merge(struct builder *builder, struct value *map, GHashTable *keys,
                           const struct member *merged, struct err *err)
{
    builder->line = merged->key->line;
    if (merged->value->kind != VALUE_LIST)
        return merge_one(builder, map, keys, merged->value, err);
    for (size_t i = 0; i < merged->value->count; i++)
        TRY(merge_one(builder, map, keys, merged->value->members[i].value, err));
    return ERR_NONE;
}

static enum err_code settle_map(struct builder *builder, struct value *map, struct err *err)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    struct member merged = {0};
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        struct member member = map->members[i];
        const struct value *earlier = g_hash_table_lookup(keys, member.key->text);
        if (earlier) {
            builder->line = member.key->line;
            return err_set(err, ERR_INVALID, "the key '%.60s' is repeated; it is also on line %zu",
                           member.key->text, earlier->line);
        }
        g_hash_table_insert(keys, (char *)member.key->text, (struct value *)member.key);
        if (strcmp(member.key->text, MERGE_KEY) == 0)
            merged = member;
        else
            map->members[kept++] = member;
    }
    map->count = kept;
    return merged.key ? merge(builder, map, keys, &merged, err) : ERR_NONE;
}

static enum err_code close_collection(struct builder *builder, struct err *err)
{
    const struct open_value *ended = &builder->open[--builder->depth];
    if (ended->value->kind == VALUE_MAP)
        TRY(settle_map(builder, ended->value, err));
    return end_value(builder, ended, err);
}

static enum err_code take_event(struct builder *builder, const yaml_event_t *event, struct err *err)
{
    builder->line = event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event, err);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, event->data.alias.anchor, err);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(builder, VALUE_LIST, event->data.sequence_start.anchor,
                               event->data.sequence_start.tag, err);
    case YAML_MAPPING_START_EVENT:
        return open_collection(builder, VALUE_MAP, event->data.mapping_start.anchor,
                               event->data.mapping_start.tag, err);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return builder->depth > 0 ? close_collection(builder, err) : ERR_NONE;
    default:
        return ERR_NONE;
    }
}

static enum err_code build(struct builder *builder, const char *text, size_t length,
                           struct err *err)
{
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return err_sys(err, "cannot start the YAML parser");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    for (;;) {
        __attribute__((cleanup(yaml_event_delete))) yaml_event_t event = {0};
        if (!yaml_parser_parse(&parser, &event)) {
            builder->line = syntax_explain(&parser, text, length, err);
            return ERR_INVALID;
        }
        if (event.type == YAML_STREAM_END_EVENT)
            return ERR_NONE;
        TRY(take_event(builder, &event, err));
    }
}

enum err_code document_parse(const char *text, size_t length, struct arena *arena,
                             const struct value **root, size_t *line, struct err *err)
{
    static const struct value nothing = {.kind = VALUE_NOTHING, .line = 1, .text = ""};
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    struct builder builder = {.arena = arena, .anchors = anchors, .line = 1};
    enum err_code code = build(&builder, text, length, err);
    if (code)
        *line = builder.line;
    *root = builder.root ? builder.root : &nothing;
    return code;
}
