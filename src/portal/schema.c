#include "portal/schema.h"

#include <glib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "portal/description.h"

struct schemas {
    const json_t *description;
    GHashTable *prepared;
    GHashTable *patterns; /* by their JSON strings */
};

/* Where a value is in the request. */
struct place {
    const struct place *within; /* NULL at the top */
    const char *key;            /* NULL in an array, and for the body itself */
    size_t index;
};

struct check {
    const struct schemas *schemas;
    json_t *schema;
    json_t *value;
    const struct place *place;
};

typedef enum err_code keyword_fn(const struct check *check, json_t *argument, struct err *err);
static enum err_code check_all(struct check check, struct err *err);

/* NOLINTBEGIN(misc-no-recursion): no deeper than the value, which jansson bounds. */
static void add_place(struct buf *out, const struct place *place)
{
    if (place->within)
        add_place(out, place->within);
    if (place->key)
        buf_printf(out, "%s%.80s", out->len ? "." : "", place->key);
    else if (place->within)
        buf_printf(out, "[%zu]", place->index);
}

PRINTF_LIKE(3, 4)
static enum err_code fault(const struct place *place, struct err *err, const char *format, ...)
{
    AUTO_BUF struct buf name = {0};
    AUTO_BUF struct buf what = {0};
    add_place(&name, place);
    va_list values;
    va_start(values, format);
    buf_vprintf(&what, format, values);
    va_end(values);
    if (name.len == 0)
        return err_set(err, ERR_INVALID, "the body %s", what.data);
    return err_set(err, ERR_INVALID, "'%s' %s", name.data, what.data);
}

static enum err_code demand(bool holds, const struct check *check, const char *phrase,
                            const json_t *argument, const char *unit, struct err *err)
{
    if (holds)
        return ERR_NONE;
    AUTO_FREE char *text = json_dumps(argument, JSON_ENCODE_ANY);
    return fault(check->place, err, "must %s %s%s", phrase, text, unit);
}

bool schema_has_type(const json_t *schema, const char *type)
{
    const json_t *types = json_object_get(schema, "type");
    for (size_t i = 0; i < json_array_size(types); i++)
        if (g_strcmp0(json_string_value(json_array_get(types, i)), type) == 0)
            return true;
    return g_strcmp0(json_string_value(types), type) == 0;
}

static enum err_code check_type(const struct check *check, json_t *types, struct err *err)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    bool fits = schema_has_type(check->schema, names[json_typeof(check->value)]) ||
                (json_is_integer(check->value) && schema_has_type(check->schema, "number"));
    return demand(fits, check, "be of type", types, "", err);
}

static enum err_code check_enum(const struct check *check, json_t *choices, struct err *err)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(choices) && !found; i++)
        found = json_equal(json_array_get(choices, i), check->value);
    return demand(found, check, "be one of", choices, "", err);
}

static enum err_code check_const(const struct check *check, json_t *wanted, struct err *err)
{
    return demand(json_equal(wanted, check->value), check, "be", wanted, "", err);
}

static enum err_code check_pattern(const struct check *check, json_t *pattern, struct err *err)
{
    const char *text = json_string_value(check->value);
    const GRegex *regex = g_hash_table_lookup(check->schemas->patterns, pattern);
    return demand(!text || g_regex_match(regex, text, 0, NULL), check, "match", pattern, "", err);
}

static enum err_code check_required(const struct check *check, json_t *keys, struct err *err)
{
    for (size_t i = 0; json_is_object(check->value) && i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        if (!json_object_get(check->value, key))
            return fault(&(struct place){check->place, key}, err, "is required");
    }
    return ERR_NONE;
}

static enum err_code refuse_key(const struct place *place, json_t *properties, struct err *err)
{
    struct spelling spelling = {.typed = place->key};
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        spelling_offer(&spelling, json_object_iter_key(at));
    if (spelling_is_close(&spelling))
        return fault(place, err, "is not a known key; did you mean '%s'?", spelling.nearest);
    return fault(place, err, "is not a known key");
}

static enum err_code check_members(const struct check *check, struct err *err)
{
    json_t *properties = json_object_get(check->schema, "properties");
    json_t *others = json_object_get(check->schema, "additionalProperties");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (check->value, key, value) {
        struct place place = {check->place, key};
        json_t *schema = json_object_get(properties, key);
        if (!schema && (others ? json_is_false(others) : properties != NULL))
            return refuse_key(&place, properties, err);
        TRY(check_all((struct check){check->schemas, schema ? schema : others, value, &place},
                      err));
    }
    return ERR_NONE;
}

static enum err_code check_items(const struct check *check, json_t *schema, struct err *err)
{
    for (size_t i = 0; i < json_array_size(check->value); i++)
        TRY(check_all((struct check){check->schemas, schema, json_array_get(check->value, i),
                                     &(struct place){check->place, NULL, i}},
                      err));
    return ERR_NONE;
}

/* `err` is left with the fault of the first that does not fit. */
static size_t count_fitting(struct check check, json_t *schemas, struct err *err)
{
    size_t count = 0;
    for (size_t i = json_array_size(schemas); i-- > 0;) {
        check.schema = json_array_get(schemas, i);
        count += check_all(check, err) == ERR_NONE;
    }
    return count;
}

static enum err_code check_all_of(const struct check *check, json_t *schemas, struct err *err)
{
    return count_fitting(*check, schemas, err) == json_array_size(schemas) ? ERR_NONE : ERR_INVALID;
}

static enum err_code check_any_of(const struct check *check, json_t *schemas, struct err *err)
{
    return count_fitting(*check, schemas, err) > 0 ? ERR_NONE : ERR_INVALID;
}

static enum err_code check_one_of(const struct check *check, json_t *schemas, struct err *err)
{
    size_t count = count_fitting(*check, schemas, err);
    if (count > 1)
        return fault(check->place, err, "must have only one of its forms");
    return count == 1 ? ERR_NONE : ERR_INVALID;
}

static enum err_code check_reference(const struct check *check, UNUSED json_t *path,
                                     struct err *err)
{
    struct check referred = *check;
    referred.schema = description_follow(check->schemas->description, check->schema);
    return check_all(referred, err);
}

enum nesting {
    NESTS_NONE,
    NESTS_ONE,
    NESTS_SEVERAL
};

/* A row with neither a function nor a sign checks nothing by itself. */
static const struct keyword {
    const char *name;
    keyword_fn *check;
    enum nesting nesting;
    int sign; /* of a bound: 1 for a lower one, and -1 for an upper */
    json_type bounded;
    const char *unit;
} keywords[] = {
    {"type", check_type},
    {"description"},
    {"$ref", check_reference},
    {"minimum", .sign = 1, JSON_REAL, ""},
    {"maximum", .sign = -1, JSON_REAL, ""},
    {"minLength", .sign = 1, JSON_STRING, " characters"},
    {"maxLength", .sign = -1, JSON_STRING, " characters"},
    {"minItems", .sign = 1, JSON_ARRAY, " items"},
    {"maxItems", .sign = -1, JSON_ARRAY, " items"},
    {"minProperties", .sign = 1, JSON_OBJECT, " keys"},
    {"maxProperties", .sign = -1, JSON_OBJECT, " keys"},
    {"enum", check_enum},
    {"const", check_const},
    {"pattern", check_pattern},
    {"required", check_required},
    {"properties", NULL, NESTS_SEVERAL},
    {"additionalProperties", NULL, NESTS_ONE},
    {"items", check_items, NESTS_ONE},
    {"allOf", check_all_of, NESTS_SEVERAL},
    {"anyOf", check_any_of, NESTS_SEVERAL},
    {"oneOf", check_one_of, NESTS_SEVERAL},
    {"default"},
    {"example"},
    {"examples"},
    {"format"},
    {"title"},
};

static const struct keyword *find_keyword(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(keywords[i].name, name) == 0)
            return &keywords[i];
    return NULL;
}

static enum err_code check_bound(const struct check *check, const struct keyword *keyword,
                                 const json_t *bound, struct err *err)
{
    const json_t *value = check->value;
    if ((json_is_integer(value) ? JSON_REAL : json_typeof(value)) != keyword->bounded)
        return ERR_NONE;
    double size = json_is_string(value) ? (double)g_utf8_strlen(json_string_value(value), -1)
                  : json_is_number(value)
                      ? json_number_value(value)
                      : (double)(json_array_size(value) + json_object_size(value));
    static const char *const phrases[2][2] = {{"be at most", "be at least"},
                                              {"have at most", "have at least"}};
    return demand((size - json_number_value(bound)) * keyword->sign >= 0, check,
                  phrases[*keyword->unit != '\0'][keyword->sign > 0], bound, keyword->unit, err);
}

static enum err_code check_all(struct check check, struct err *err)
{
    if (!json_is_object(check.schema))
        return ERR_NONE;
    TRY(check_members(&check, err));
    const char *name = NULL;
    json_t *argument = NULL;
    json_object_foreach (check.schema, name, argument) {
        const struct keyword *keyword = find_keyword(name);
        if (keyword && keyword->sign)
            TRY(check_bound(&check, keyword, argument, err));
        else if (keyword && keyword->check)
            TRY(keyword->check(&check, argument, err));
    }
    return ERR_NONE;
}

static enum err_code prepare_keyword(struct schemas *schemas, const char *name, json_t *argument,
                                     struct err *err)
{
    const struct keyword *keyword = find_keyword(name);
    if (!keyword)
        return err_set(err, ERR_INVALID, "the keyword '%s' cannot be checked", name);
    if (keyword->check == check_pattern) {
        GRegex *regex = g_regex_new(json_string_value(argument), G_REGEX_DOLLAR_ENDONLY, 0, NULL);
        if (!regex)
            return err_set(err, ERR_INVALID, "a pattern is malformed");
        g_hash_table_insert(schemas->patterns, argument, regex);
    }
    if (keyword->nesting != NESTS_SEVERAL)
        return keyword->nesting == NESTS_ONE ? schemas_prepare(schemas, argument, err) : ERR_NONE;
    for (size_t i = 0; i < json_array_size(argument); i++)
        TRY(schemas_prepare(schemas, json_array_get(argument, i), err));
    for (void *at = json_object_iter(argument); at; at = json_object_iter_next(argument, at))
        TRY(schemas_prepare(schemas, json_object_iter_value(at), err));
    return ERR_NONE;
}

enum err_code schemas_prepare(struct schemas *schemas, json_t *schema, struct err *err)
{
    if (!json_is_object(schema) || !g_hash_table_add(schemas->prepared, schema))
        return ERR_NONE;
    json_t *referred = description_follow(schemas->description, schema);
    if (!referred)
        return err_set(err, ERR_INVALID, "a $ref leads nowhere");
    TRY(schemas_prepare(schemas, referred, err));
    for (void *at = json_object_iter(schema); at; at = json_object_iter_next(schema, at))
        TRY(prepare_keyword(schemas, json_object_iter_key(at), json_object_iter_value(at), err));
    return ERR_NONE;
}
/* NOLINTEND(misc-no-recursion) */

enum err_code schemas_check(const struct schemas *schemas, json_t *schema, json_t *value,
                            const char *name, struct err *err)
{
    return check_all((struct check){schemas, schema, value, &(struct place){.key = name}}, err);
}

static void free_regex(void *regex)
{
    g_regex_unref(regex);
}

struct schemas *schemas_new(const json_t *description)
{
    struct schemas *schemas = xmalloc(sizeof *schemas);
    *schemas = (struct schemas){description, g_hash_table_new(NULL, NULL),
                                g_hash_table_new_full(NULL, NULL, NULL, free_regex)};
    return schemas;
}

void schemas_free(struct schemas *schemas)
{
    g_hash_table_destroy(schemas->prepared);
    g_hash_table_destroy(schemas->patterns);
    free(schemas);
}
