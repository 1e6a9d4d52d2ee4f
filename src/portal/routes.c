#include "portal/routes.h"

#include <glib.h>
#include <string.h>

#include "api/handler.h"
#include "portal/description.h"
#include "portal/tables.h"

static const struct {
    const char *key;
    const char *name;
    enum evhttp_cmd_type method;
} methods[] = {
    {"get", "GET", EVHTTP_REQ_GET},          {"post", "POST", EVHTTP_REQ_POST},
    {"put", "PUT", EVHTTP_REQ_PUT},          {"patch", "PATCH", EVHTTP_REQ_PATCH},
    {"delete", "DELETE", EVHTTP_REQ_DELETE},
};

static const char *text_at(const json_t *map, const char *key)
{
    const char *text = json_string_value(json_object_get(map, key));
    return text ? text : "";
}

struct segments routes_split(const char *path, struct arena *arena)
{
    struct segments segments = {0};
    for (char *rest = arena_strdup(arena, path + (*path == '/')); rest;) {
        char *segment = strsep(&rest, "/");
        ARENA_PUSH(arena, segments.items, segments.count, segment);
    }
    return segments;
}

static portal_fn *find_handler(const char *operation)
{
#define LIST(name) name,
    static const struct portal_handler *const tables[] = {PORTAL_TABLES(LIST)};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct portal_handler *row = tables[i]; row->operation; row++)
            if (strcmp(row->operation, operation) == 0)
                return row->serve;
    return NULL;
}

static enum err_code place_parameter(const struct route *route, const char *place,
                                     struct parameter *parameter, struct err *err)
{
    if (strcmp(place, "query") == 0 || strcmp(place, "header") == 0) {
        parameter->place = *place == 'q' ? IN_QUERY : IN_HEADER;
        return ERR_NONE;
    }
    AUTO_FREE char *braced = xasprintf("{%s}", parameter->name);
    for (; parameter->segment < route->path.count; parameter->segment++)
        if (strcmp(route->path.items[parameter->segment], braced) == 0)
            return ERR_NONE;
    return err_set(err, ERR_INVALID, "the parameter '%s' has no place", parameter->name);
}

static enum err_code add_parameters(struct routes *routes, struct route *route, const json_t *list,
                                    struct err *err)
{
    const json_t *description = routes->description;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *declared = description_follow(description, json_array_get(list, i));
        json_t *schema = json_object_get(declared, "schema");
        struct parameter parameter = {
            .name = text_at(declared, "name"),
            .is_required = json_is_true(json_object_get(declared, "required")),
            .schema = description_follow(description, schema),
        };
        parameter.item_schema =
            description_follow(description, json_object_get(parameter.schema, "items"));
        TRY(place_parameter(route, text_at(declared, "in"), &parameter, err));
        TRY(schemas_prepare(routes->schemas, schema, err));
        ARENA_PUSH(&routes->arena, route->parameters, route->parameter_count, parameter);
    }
    return ERR_NONE;
}

/* Adds what base.yaml says that operations gain. */
static void complete(const struct route *route, json_t *operation)
{
    json_object_set_new(json_object_get(operation, "responses"), "default",
                        json_pack("{ss}", "$ref", "#/components/responses/Error"));
    if (route->is_public)
        json_object_set_new(operation, "security", json_array());
    if (route->is_public || route->method == EVHTTP_REQ_GET)
        return;
    if (!json_object_get(operation, "parameters"))
        json_object_set_new(operation, "parameters", json_array());
    json_array_append_new(json_object_get(operation, "parameters"),
                          json_pack("{ss}", "$ref", "#/components/parameters/idempotency_key"));
}

static enum err_code add_route(struct routes *routes, struct route route, const json_t *shared,
                               json_t *operation, struct err *err)
{
    route.operation = text_at(operation, "operationId");
    for (size_t i = 0; i < routes->count; i++)
        if (strcmp(routes->items[i].operation, route.operation) == 0)
            return err_set(err, ERR_INVALID, "another operation is called %s", route.operation);
    route.is_public = strcmp(text_at(operation, "x-access"), "public") == 0;
    route.is_websocket = json_is_true(json_object_get(operation, "x-websocket"));
    route.serve = find_handler(route.operation);
    complete(&route, operation);
    TRY(add_parameters(routes, &route, shared, err));
    TRY(add_parameters(routes, &route, json_object_get(operation, "parameters"), err));
    const json_t *body =
        description_follow(routes->description, json_object_get(operation, "requestBody"));
    route.content = json_object_get(body, "content");
    route.needs_body = json_is_true(json_object_get(body, "required"));
    TRY(schemas_prepare(routes->schemas,
                        json_object_get(json_object_get(route.content, API_JSON), "schema"), err));
    ARENA_PUSH(&routes->arena, routes->items, routes->count, route);
    return ERR_NONE;
}

enum err_code routes_new(struct routes **made, struct err *err)
{
    struct routes *routes = *made = xcalloc(1, sizeof *routes);
    TRY(description_merge(embedded_openapi, &routes->description, err));
    routes->schemas = schemas_new(routes->description);
    const char *path = NULL;
    json_t *item = NULL;
    json_object_foreach (json_object_get(routes->description, "paths"), path, item) {
        struct route route = {.path = routes_split(path, &routes->arena)};
        for (size_t i = 0; i < COUNT_OF(methods); i++) {
            json_t *operation = json_object_get(item, methods[i].key);
            route.method = methods[i].method;
            route.method_name = methods[i].name;
            if (operation &&
                add_route(routes, route, json_object_get(item, "parameters"), operation, err))
                return err_prefix(err, "%s %s", route.method_name, path);
        }
    }
    routes->text = json_dumps(routes->description, JSON_COMPACT);
    return ERR_NONE;
}

void routes_free(struct routes *routes)
{
    if (!routes)
        return;
    if (routes->schemas)
        schemas_free(routes->schemas);
    json_decref(routes->description);
    free(routes->text);
    arena_free(&routes->arena);
    free(routes);
}

/* How many of the path's segments the route spells out; -1 if it does not match. */
static int match(const struct route *route, struct segments path)
{
    if (route->path.count != path.count)
        return -1;
    int spelt = 0;
    for (size_t i = path.count; i-- > 0;) {
        bool is_parameter = *route->path.items[i] == '{';
        if (is_parameter ? !*path.items[i] : strcmp(route->path.items[i], path.items[i]) != 0)
            return -1;
        spelt += !is_parameter;
    }
    return spelt;
}

const struct route *routes_find(const struct routes *routes, enum evhttp_cmd_type method,
                                struct segments path, struct buf *allowed)
{
    const struct route *best = NULL;
    int best_spelt = -1;
    for (size_t i = 0; i < routes->count; i++) {
        int spelt = routes->items[i].method == method ? match(&routes->items[i], path) : -1;
        if (spelt > best_spelt) {
            best = &routes->items[i];
            best_spelt = spelt;
        }
    }
    for (size_t i = 0; !best && i < routes->count; i++)
        if (match(&routes->items[i], path) >= 0)
            buf_printf(allowed, "%s%s", allowed->len ? ", " : "", routes->items[i].method_name);
    return best;
}

static enum err_code get_description(struct exchange *exchange, UNUSED struct err *err)
{
    const char *text = exchange->portal->routes->text;
    return exchange_answer_lasting(exchange, API_JSON, text, strlen(text));
}

const struct portal_handler portal_description_handlers[] = {
    {"get_description", get_description},
    {0},
};
