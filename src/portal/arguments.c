#include "portal/arguments.h"

#include <glib.h>
#include <string.h>

#include "api/handler.h"
#include "base/text.h"

enum {
    MOST_PUBLIC_BYTES = 16 << 10,
    MOST_JSON_MARKS = 100000, /* of commas and brackets, each of which costs far more than a byte */
};

/* NULL if it holds a NUL. */
static char *decode(struct exchange *exchange, const char *encoded, bool is_query)
{
    size_t length = 0;
    AUTO_FREE char *text = evhttp_uridecode(encoded, is_query, &length);
    return strlen(text) == length ? arena_strdup(&exchange->arena, text) : NULL;
}

/* Text that is not of the schema's type stays text, for the check to refuse. */
static json_t *typed(const json_t *schema, const char *text)
{
    if (schema_has_type(schema, "string"))
        return json_string(text);
    const char *plain = text;
    while (plain[0] == '0' && g_ascii_isdigit(plain[1]))
        plain++;
    if (schema_has_type(schema, "boolean") && (!strcmp(text, "1") || !strcasecmp(text, "true")))
        return json_true();
    if (schema_has_type(schema, "boolean") && (!strcmp(text, "0") || !strcasecmp(text, "false")))
        return json_false();
    json_t *number =
        *plain == '-' || g_ascii_isdigit(*plain) ? json_loads(plain, JSON_DECODE_ANY, NULL) : NULL;
    return number ? number : json_string(text);
}

static enum err_code add_value(struct exchange *exchange, const struct parameter *parameter,
                               const char *text, struct err *err)
{
    if (!text || !g_utf8_validate(text, -1, NULL))
        return err_set(err, ERR_INVALID, "'%s' must be UTF-8, with no NUL", parameter->name);
    json_t *present = json_object_get(exchange->parameters, parameter->name);
    if (present && !parameter->item_schema)
        return err_set(err, ERR_INVALID, "'%s' is given twice", parameter->name);
    if (!present) {
        present = parameter->item_schema ? json_array() : typed(parameter->schema, text);
        json_object_set_new(exchange->parameters, parameter->name, present);
    }
    for (char *rest = parameter->item_schema && *text ? arena_strdup(&exchange->arena, text) : NULL;
         rest;)
        json_array_append_new(present, typed(parameter->item_schema, strsep(&rest, ",")));
    return ERR_NONE;
}

static enum err_code add_pair(struct exchange *exchange, const struct route *route, char *pair,
                              struct err *err)
{
    const char *name = decode(exchange, strsep(&pair, "="), true);
    struct spelling spelling = {.typed = name ? name : ""};
    for (size_t i = 0; i < route->parameter_count; i++)
        if (route->parameters[i].place == IN_QUERY && !g_strcmp0(route->parameters[i].name, name))
            return add_value(exchange, &route->parameters[i],
                             decode(exchange, pair ? pair : "", true), err);
    for (size_t i = 0; i < route->parameter_count; i++)
        if (route->parameters[i].place == IN_QUERY)
            spelling_offer(&spelling, route->parameters[i].name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "'%.80s' is not a known parameter; did you mean '%s'?",
                       spelling.typed, spelling.nearest);
    return err_set(err, ERR_INVALID, "'%.80s' is not a known parameter", spelling.typed);
}

static enum err_code settle(struct exchange *exchange, const struct parameter *parameter,
                            struct segments path, struct err *err)
{
    const char *header =
        parameter->place == IN_HEADER ? exchange_header(exchange, parameter->name) : NULL;
    if (header)
        TRY(add_value(exchange, parameter, header, err));
    if (parameter->place == IN_PATH)
        TRY(add_value(exchange, parameter, decode(exchange, path.items[parameter->segment], false),
                      err));
    json_t *value = json_object_get(exchange->parameters, parameter->name);
    if (value)
        return schemas_check(exchange->portal->routes->schemas, parameter->schema, value,
                             parameter->name, err);
    if (parameter->is_required)
        return err_set(err, ERR_INVALID, "'%s' is required", parameter->name);
    json_t *usual = json_object_get(parameter->schema, "default");
    if (usual)
        json_object_set(exchange->parameters, parameter->name, usual);
    return ERR_NONE;
}

enum err_code arguments_read_parameters(struct exchange *exchange, const struct route *route,
                                        struct segments path, struct err *err)
{
    exchange->parameters = json_object();
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->http));
    for (char *rest = query ? arena_strdup(&exchange->arena, query) : NULL; rest;) {
        char *pair = strsep(&rest, "&");
        if (*pair)
            TRY(add_pair(exchange, route, pair, err));
    }
    for (size_t i = 0; i < route->parameter_count; i++)
        TRY(settle(exchange, &route->parameters[i], path, err));
    return ERR_NONE;
}

/* curl calls whatever it is given a form, so that is taken for the route's first type. */
static const char *type_of_body(struct exchange *exchange, const struct route *route)
{
    const char *given = exchange_header(exchange, "Content-Type");
    const char *first = json_object_iter_key(json_object_iter(route->content));
    if (!given || text_starts_with(given, "application/x-www-form-urlencoded") ||
        strcmp(first, "application/octet-stream") == 0)
        return first;
    char *type = arena_strndup(&exchange->arena, given, strcspn(given, "; "));
    for (char *at = type; *at; at++)
        *at = g_ascii_tolower(*at);
    return type;
}

static bool has_too_many_values(ProtobufCBinaryData bytes)
{
    size_t marks = 0;
    bool is_quoted = false;
    for (size_t i = 0; bytes.len > MOST_JSON_MARKS && i < bytes.len; i++) {
        uint8_t c = bytes.data[i];
        i += c == '\\';
        is_quoted ^= c == '"';
        marks += !is_quoted && (c == ',' || c == '[' || c == '{');
    }
    return marks > MOST_JSON_MARKS;
}

static enum err_code read_json(struct exchange *exchange, const json_t *media,
                               ProtobufCBinaryData *bytes, struct err *err)
{
    size_t mark = strlen(TEXT_BYTE_ORDER_MARK);
    if (bytes->len >= mark && memcmp(bytes->data, TEXT_BYTE_ORDER_MARK, mark) == 0)
        *bytes = (ProtobufCBinaryData){bytes->len - mark, bytes->data + mark};
    if (has_too_many_values(*bytes))
        return err_set(err, ERR_TOO_BIG, "the body has more than %d values", MOST_JSON_MARKS);
    json_error_t fault;
    exchange->body = json_loadb((const char *)bytes->data, bytes->len,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!exchange->body)
        return err_set(err, ERR_INVALID, "the body is not JSON: line %d, column %d: %s", fault.line,
                       fault.column, fault.text);
    return schemas_check(exchange->portal->routes->schemas, json_object_get(media, "schema"),
                         exchange->body, NULL, err);
}

enum err_code arguments_read_body(struct exchange *exchange, const struct route *route,
                                  ProtobufCBinaryData *bytes, struct err *err)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(exchange->http);
    size_t length = evbuffer_get_length(input);
    if (length == 0)
        return route->needs_body ? err_set(err, ERR_INVALID, "the request needs a body") : ERR_NONE;
    if (!route->content)
        return err_set(err, ERR_INVALID, "this request takes no body");
    if (route->is_public && length > MOST_PUBLIC_BYTES)
        return err_set(err, ERR_TOO_BIG, "the body may have at most %d bytes", MOST_PUBLIC_BYTES);
    const char *type = type_of_body(exchange, route);
    const json_t *media = json_object_get(route->content, type);
    if (!media)
        return err_set(err, ERR_UNSUPPORTED, "the body's Content-Type must be %s, not '%.80s'",
                       json_object_iter_key(json_object_iter(route->content)), type);
    *bytes = (ProtobufCBinaryData){length, evbuffer_pullup(input, -1)};
    return strcmp(type, API_JSON) == 0 ? read_json(exchange, media, bytes, err) : ERR_NONE;
}
