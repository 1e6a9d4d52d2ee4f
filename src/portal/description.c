#include "portal/description.h"

#include <string.h>
#include <yaml.h>

#include "base/text.h"

/* YAML's plain scalars are JSON's numbers, booleans and null where they look like those. */
static json_t *scalar_to_json(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    json_t *typed =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && strchr("-0123456789tfn", *text)
            ? json_loads(text, JSON_DECODE_ANY, NULL)
            : NULL;
    return typed ? typed : json_string(text);
}

/* NOLINTBEGIN(misc-no-recursion): the fragments are our own, and shallow. */
static json_t *to_json(yaml_document_t *document, const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE)
        return scalar_to_json(node);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *list = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            json_array_append_new(list, to_json(document, yaml_document_get_node(document, *item)));
        return list;
    }
    json_t *map = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
        json_object_set_new(
            map, (const char *)yaml_document_get_node(document, pair->key)->data.scalar.value,
            to_json(document, yaml_document_get_node(document, pair->value)));
    return map;
}

/* An operation or a component, which lies three keys deep, comes whole from one fragment. */
static enum err_code merge(json_t *into, json_t *from, int depth, struct err *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (from, key, value) {
        json_t *present = json_object_get(into, key);
        if (!present)
            json_object_set(into, key, value);
        else if (depth == 2 || !json_is_object(present) || !json_is_object(value))
            return err_set(err, ERR_INVALID, "another fragment has '%s' too", key);
        else if (merge(present, value, depth + 1, err))
            return err_prefix(err, "%s", key);
    }
    return ERR_NONE;
}
/* NOLINTEND(misc-no-recursion) */

static enum err_code add_fragment(json_t *description, const struct embedded *fragment,
                                  struct err *err)
{
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)fragment->start,
                                 (size_t)(fragment->end - fragment->start));
    yaml_document_t document;
    if (!yaml_parser_load(&parser, &document))
        return err_set(err, ERR_INVALID, "line %zu: %s", parser.problem_mark.line + 1,
                       parser.problem);
    const yaml_node_t *root = yaml_document_get_root_node(&document);
    json_auto_t *content = root ? to_json(&document, root) : NULL;
    yaml_document_delete(&document);
    return merge(description, content, 0, err);
}

enum err_code description_merge(const struct embedded *fragments, json_t **description,
                                struct err *err)
{
    json_auto_t *merged = json_object();
    for (const struct embedded *fragment = fragments; fragment->name; fragment++)
        if (add_fragment(merged, fragment, err))
            return err_prefix(err, "%s", fragment->name);
    *description = json_incref(merged);
    return ERR_NONE;
}

json_t *description_follow(const json_t *description, json_t *node)
{
    const char *path = json_string_value(json_object_get(node, "$ref"));
    if (!path)
        return node;
    if (!text_starts_with(path, "#/"))
        return NULL;
    json_t *found = (json_t *)description;
    for (const char *at = path + 1; *at; at += strcspn(at, "/")) {
        at++;
        found = json_object_getn(found, at, strcspn(at, "/"));
    }
    return found;
}
