#include "portal/routes.h"

#include "api/tables.h"
#include "portal/description.h"
#include "unit.h"

static enum err_code merge(const char *first, const char *second, json_t **merged, struct err *err)
{
    const struct embedded fragments[] = {
        {"a", "", first, first + strlen(first)}, {"b", "", second, second + strlen(second)}, {0}};
    return description_merge(fragments, merged, err);
}

/* The schema is YAML, and may refer to #/small. The value is JSON. */
static enum err_code check(const char *schema_text, const char *value_text, struct err *err)
{
    AUTO_FREE char *fragment = xasprintf("schema: %s", schema_text);
    json_auto_t *description = NULL;
    TRY(merge("small: {type: integer, maximum: 9}", fragment, &description, err));
    json_t *schema = json_object_get(description, "schema");
    json_auto_t *value = json_loads(value_text, JSON_DECODE_ANY, NULL);
    assert_non_null(value);
    struct schemas *schemas = schemas_new(description);
    enum err_code code = schemas_prepare(schemas, schema, err);
    code = code ? code : schemas_check(schemas, schema, value, NULL, err);
    schemas_free(schemas);
    return code;
}

TEST(each_keyword_takes_one_value_and_refuses_another)
{
    static const char *const cases[][4] = {
        {"{type: [string, 'null']}", "null", "1", "must be of type"},
        {"{type: number, minimum: 0.5}", "1", "0.25", "must be at least 0.5"},
        {"{type: integer}", "1", "1.5", "must be of type"},
        {"{enum: [a, '1', true]}", "\"1\"", "1", "must be one of [\"a\", \"1\", true]"},
        {"{const: 2}", "2", "3", "must be 2"},
        {"{maxLength: 2}", "\"éé\"", "\"abc\"", "must have at most 2 characters"},
        {"{minLength: 1}", "7", "\"\"", "must have at least 1"},
        {"{pattern: '^a+$'}", "\"aa\"", "\"aa\\n\"", "must match"},
        {"{minItems: 1, maxItems: 1}", "[1]", "[1, 2]", "must have at most 1 items"},
        {"{minProperties: 1}", "{\"a\": 1}", "{}", "must have at least 1 keys"},
        {"{required: [a]}", "{\"a\": null}", "{}", "'a' is required"},
        {"{properties: {a: {items: {$ref: '#/small'}}}}", "{\"a\": [9]}", "{\"a\": [1, 10]}",
         "'a[1]' must be at most 9"},
        {"{properties: {a: {properties: {name: {}}}}}", "{\"a\": {}}", "{\"a\": {\"nmae\": 1}}",
         "'a.nmae' is not a known key; did you mean 'name'?"},
        {"{additionalProperties: {type: string}}", "{\"x\": \"\"}", "{\"x\": 1}", "'x' must be"},
        {"{additionalProperties: false}", "{}", "{\"x\": 1}", "'x' is not a known key"},
        {"{allOf: [{minimum: 1}, {maximum: 2}]}", "2", "3", "at most 2"},
        {"{anyOf: [{type: string}, {$ref: '#/small'}]}", "3", "10", "the body must be"},
        {"{oneOf: [{minimum: 5}, {$ref: '#/small'}]}", "10", "7", "only one of its forms"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(check(cases[i][0], cases[i][1], &err));
        assert_fails(check(cases[i][0], cases[i][2], &err), ERR_INVALID, cases[i][3]);
    }
}

TEST(a_schema_that_cannot_be_honoured_is_refused)
{
    assert_fails(check("{items: {multipleOf: 2}}", "[]", &err), ERR_INVALID, "'multipleOf'");
    assert_fails(check("{$ref: '#/large'}", "1", &err), ERR_INVALID, "leads nowhere");
    assert_fails(check("{pattern: '('}", "1", &err), ERR_INVALID, "malformed");
}

TEST(fragments_may_share_a_path_but_not_an_operation)
{
    json_auto_t *merged = NULL;
    assert_fails(merge("paths: {/a: {get: {x: 1}}}", "paths: {/a: {get: {y: 1}}}", &merged, &err),
                 ERR_INVALID, "b: paths: /a: another fragment has 'get' too");
    assert_succeeds(merge("paths: {/a: {get: {}}}", "paths: {/a: {put: {}}}", &merged, &err));
    assert_int_equal(json_object_size(json_object_get(json_object_get(merged, "paths"), "/a")), 2);
}

static size_t count_in_valet(const char *operation)
{
#define LIST(name) name,
    static const struct api_handler *const tables[] = {API_TABLES(LIST)};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct api_handler *row = tables[i]; row->operation; row++)
            count += strcmp(row->operation, operation) == 0;
    return count;
}

TEST(every_route_is_found_and_has_a_handler)
{
    struct routes *routes = NULL;
    assert_succeeds(routes_new(&routes, &err));
    for (size_t i = 0; i < routes->count; i++) {
        const struct route *route = &routes->items[i];
        AUTO_BUF struct buf allowed = {0};
        assert_ptr_equal(routes_find(routes, route->method, route->path, &allowed), route);
        if (!route->serve && (route->is_public || count_in_valet(route->operation) != 1))
            fail_msg("%s needs one handler", route->operation);
    }
    routes_free(routes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_keyword_takes_one_value_and_refuses_another),
        cmocka_unit_test(a_schema_that_cannot_be_honoured_is_refused),
        cmocka_unit_test(fragments_may_share_a_path_but_not_an_operation),
        cmocka_unit_test(every_route_is_found_and_has_a_handler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
