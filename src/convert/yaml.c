#include "convert/yaml.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/size.h"
#include "base/strlist.h"
#include "sheet/unicode.h"

enum {
    WIDTH = 100
};

static void add_text(struct buf *out, const char *text)
{
    static char *const special[] = {"null", "true", "false", "yes", "no", "on", "off"};
    if ((g_ascii_isalnum(*text) || *text == '/') && text[strspn(text, G_CSET_DIGITS ".")] &&
        !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/")] &&
        !strings_contain_any_case(special, COUNT_OF(special), text)) {
        buf_add_text(out, text);
        return;
    }
    json_auto_t *value = unicode_json(text);
    AUTO_FREE char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    buf_add_text(out, quoted);
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth of what it parses. */
static void add_flow(struct buf *out, json_t *value)
{
    const char *key = NULL;
    json_t *item = NULL;
    size_t index = 0;
    if (json_is_string(value)) {
        add_text(out, json_string_value(value));
    } else if (json_is_array(value)) {
        buf_add_char(out, '[');
        json_array_foreach (value, index, item) {
            buf_add_text(out, index ? ", " : "");
            add_flow(out, item);
        }
        buf_add_char(out, ']');
    } else if (json_is_object(value)) {
        buf_add_char(out, '{');
        json_object_foreach (value, key, item) {
            buf_add_text(out, index++ ? ", " : "");
            add_text(out, key);
            buf_add_text(out, ": ");
            add_flow(out, item);
        }
        buf_add_char(out, '}');
    } else if (json_is_real(value)) {
        buf_printf(out, "%.9f", json_real_value(value));
        while (out->data[out->len - 1] == '0')
            buf_truncate(out, out->len - 1);
        buf_truncate(out, out->len - (out->data[out->len - 1] == '.'));
    } else {
        AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY);
        buf_add_text(out, text);
    }
}

static bool holds_maps(json_t *list)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (list, index, item)
        if (json_is_object(item))
            return true;
    return false;
}

static void add_wrapped(struct buf *out, json_t *list, size_t column, size_t indent)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (list, index, item) {
        AUTO_BUF struct buf word = {0};
        add_flow(&word, item);
        buf_add_text(out, index ? "," : " [");
        column += 2 + word.len;
        if (index && column >= WIDTH) {
            buf_printf(out, "\n%*s", (int)indent - 1, "");
            column = indent + word.len;
        }
        buf_printf(out, "%s%s", index ? " " : "", buf_text(&word));
    }
    buf_add_text(out, "]\n");
}

/* After a key's colon or an item's dash, which ends at `column`. */
/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth of what it parses. */
static void add_value(struct buf *out, json_t *value, size_t column, size_t indent, bool is_item)
{
    AUTO_BUF struct buf flow = {0};
    add_flow(&flow, value);
    const char *key = NULL;
    json_t *item = NULL;
    size_t index = 0;
    bool is_section = indent == 2 && holds_maps(value);
    if ((column + flow.len < WIDTH && !is_section) ||
        !(json_array_size(value) || json_object_size(value))) {
        buf_printf(out, " %s\n", buf_text(&flow));
    } else if (json_is_object(value)) {
        buf_add_text(out, is_item ? "" : "\n");
        json_object_foreach (value, key, item) {
            buf_add_repeated(out, ' ', is_item && !index++ ? 1 : indent);
            add_text(out, key);
            buf_add_char(out, ':');
            add_value(out, item, indent + strlen(key) + 1, indent + 2, false);
        }
    } else if (holds_maps(value)) {
        buf_add_char(out, '\n');
        json_array_foreach (value, index, item) {
            buf_printf(out, "%*s-", (int)indent, "");
            add_value(out, item, indent + 1, indent + 2, true);
        }
    } else {
        add_wrapped(out, value, column, indent);
    }
}

void yaml_format(struct buf *out, json_t *map)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (map, key, value) {
        if ((json_is_array(value) && !json_array_size(value)) ||
            (json_is_object(value) && !json_object_size(value)))
            continue;
        add_text(out, key);
        buf_add_char(out, ':');
        add_value(out, value, strlen(key) + 1, 2, false);
    }
}

json_t *yaml_texts(char *const *items, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, unicode_json(items[i]));
    return list;
}

void yaml_set_text(json_t *map, const char *key, const char *text)
{
    if (text)
        json_object_set_new(map, key, unicode_json(text));
}

void yaml_set_count(json_t *map, const char *key, int64_t count)
{
    if (count > 0)
        json_object_set_new(map, key, json_integer(count));
}

void yaml_set_size(json_t *map, const char *key, int64_t mib)
{
    AUTO_BUF struct buf text = {0};
    if (mib <= 0)
        return;
    size_format(&text, (uint64_t)mib);
    yaml_set_text(map, key, buf_text(&text));
}

void yaml_set_time(json_t *map, const char *key, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(units) && seconds > 0; i++) {
        if (seconds >= units[i].seconds)
            buf_printf(&text, "%" PRId64 "%c", seconds / units[i].seconds, units[i].letter);
        seconds %= units[i].seconds;
    }
    yaml_set_text(map, key, text.len ? buf_text(&text) : NULL);
}

json_t *yaml_map(json_t *map, const char *key)
{
    if (!json_object_get(map, key))
        json_object_set_new(map, key, json_object());
    return json_object_get(map, key);
}

json_t *yaml_list(json_t *map, const char *key)
{
    if (!json_object_get(map, key))
        json_object_set_new(map, key, json_array());
    return json_object_get(map, key);
}
