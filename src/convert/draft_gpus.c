/* A node's GPUs: how many from its Gres, and their files, and perhaps types, from gres.conf. */
#include <string.h>

#include "base/number.h"
#include "convert/stages.h"
#include "model/limits.h"

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

static void add_count(json_t *counts, const char *type, int64_t count)
{
    yaml_set_count(counts, type, json_integer_value(json_object_get(counts, type)) + count);
}

static int64_t total_of(json_t *counts)
{
    int64_t total = 0;
    const char *type = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, type, count)
        total += json_integer_value(count);
    return total;
}

static const char *type_name(struct draft *draft, const struct conf_line *line, const char *type)
{
    if (is_number(type))
        type = arena_printf(draft->arena, "gpu%s", type);
    return *type ? draft_name(draft, line, type, "+", NULL) : "";
}

/* "gpu", "gpu:2", "gpu:a100" or "gpu:a100:2", perhaps with "(S:0-1)" as scontrol shows it. */
static enum err_code read_gres(struct draft *draft, const struct conf_line *line, json_t *counts,
                               struct err *err)
{
    AUTO_STRLIST struct strlist items = {0};
    conf_take_words(line, "Gres", ", ", &items);
    for (size_t i = 0; i < items.count; i++) {
        *strchrnul(items.items[i], '(') = '\0';
        AUTO_STRLIST struct strlist parts = {0};
        strlist_split(&parts, items.items[i], ":");
        if (!parts.count)
            continue;
        if (strcasecmp(parts.items[0], "gpu") != 0 ||
            strings_contain_any_case(parts.items, parts.count, "no_consume")) {
            conf_note(draft->conf, line, "left out: Gres=%.80s (only GPUs are counted)",
                      items.items[i]);
            continue;
        }
        int64_t count = 1;
        bool counted = parts.count > 2 || (parts.count == 2 && is_number(parts.items[1]));
        if (counted && number_parse(parts.items[parts.count - 1], 0, LIMIT_NODE_GPUS, &count, err))
            return conf_blame(line, "Gres", err);
        add_count(counts, type_name(draft, line, parts.count - counted > 1 ? parts.items[1] : ""),
                  count);
    }
    return ERR_NONE;
}

/* For each type, the files that the node's lines of gres.conf give. */
static enum err_code gather_files(struct draft *draft, const struct conf_lines *lines,
                                  json_t *files, struct err *err)
{
    for (size_t i = 0; i < lines->count; i++) {
        const struct conf_line *line = lines->items[i];
        const char *type = conf_take(line, "Type");
        AUTO_STRLIST struct strlist own = {0};
        TRY(draft_expand(draft, line, conf_find(line, "Files") ? "Files" : "File", &own, err));
        conf_take(line, "Name");
        conf_take(line, "Count");
        json_auto_t *texts = yaml_texts(own.items, own.count);
        if (own.count)
            json_array_extend(yaml_list(files, type_name(draft, line, type ? type : "")), texts);
    }
    return ERR_NONE;
}

static void take_types_of(json_t *files, json_t *counts)
{
    json_auto_t *typed = json_object();
    const char *type = NULL;
    json_t *list = NULL;
    json_object_foreach (files, type, list)
        add_count(typed, type, (int64_t)json_array_size(list));
    if (json_object_size(counts) == 1 && json_object_get(counts, "") &&
        total_of(typed) == total_of(counts)) {
        json_object_clear(counts);
        json_object_update(counts, typed);
    }
}

/* In the order of the types. NULL unless each GPU has a file of its own. */
static json_t *order_files(json_t *files, json_t *counts)
{
    AUTO_STRLIST struct strlist ordered = {0};
    const char *type = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, type, count) {
        json_t *list = json_object_get(files, type);
        if (!list && json_object_size(counts) == 1)
            list = json_object_get(files, "");
        if ((json_int_t)json_array_size(list) != json_integer_value(count))
            return NULL;
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *file = json_string_value(json_array_get(list, i));
            if (*file != '/' || strings_contain(ordered.items, ordered.count, file))
                return NULL;
            strlist_add(&ordered, file);
        }
    }
    return draft_hosts(ordered.items, ordered.count);
}

static enum err_code describe(struct draft *draft, const struct draft_node *node,
                              const struct conf_lines *common, json_t *keys, struct err *err)
{
    json_auto_t *counts = json_object();
    json_auto_t *files = json_object();
    TRY(read_gres(draft, node->line, counts, err));
    if (!json_object_size(counts))
        return ERR_NONE;
    TRY(gather_files(draft, node->gres.count ? &node->gres : common, files, err));
    take_types_of(files, counts);
    json_t *devices = order_files(files, counts);
    if (!devices && json_object_size(files))
        conf_note(draft->conf, node->line,
                  "left out: the files of gres.conf, which are not one "
                  "for each GPU of %s; NVML will find them",
                  node->name);
    json_t *untyped = json_object_get(counts, "");
    if (untyped && json_object_size(counts) > 1)
        conf_note(draft->conf, node->line, "left out: the types of GPU, as some have none");
    if (untyped)
        yaml_set_count(keys, "gpus", total_of(counts));
    else
        json_object_set(keys, "gpus", counts);
    if (devices)
        json_object_set_new(keys, "gpu_devices", devices);
    return ERR_NONE;
}

static enum err_code add_line(struct draft *draft, struct conf_lines *lines, struct conf_line *line,
                              struct err *err)
{
    if (lines->count == LIMIT_NODE_GPUS)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d GPUs in a node",
                         LIMIT_NODE_GPUS);
    ARENA_PUSH(draft->arena, lines->items, lines->count, line);
    return ERR_NONE;
}

static enum err_code sort_line(struct draft *draft, struct conf_line *line,
                               struct conf_lines *common, struct err *err)
{
    const struct conf_pair *name = conf_find(line, "Name");
    if (conf_take_if(line, "AutoDetect", "nvml,nvidia,off") && !name)
        conf_take(line, "NodeName");
    if (!name || strcasecmp(name->value, "gpu") != 0)
        return ERR_NONE;
    if (!conf_find(line, "NodeName"))
        return add_line(draft, common, line, err);
    AUTO_STRLIST struct strlist names = {0};
    TRY(draft_expand(draft, line, "NodeName", &names, err));
    for (size_t i = 0; i < names.count; i++) {
        struct draft_node *node = g_hash_table_lookup(draft->nodes_by_name, names.items[i]);
        if (node)
            TRY(add_line(draft, &node->gres, line, err));
    }
    return ERR_NONE;
}

static bool are_alike(const struct draft_node *a, const struct draft_node *b)
{
    bool alike = a->line == b->line && a->gres.count == b->gres.count;
    for (size_t i = 0; alike && i < a->gres.count; i++)
        alike = a->gres.items[i] == b->gres.items[i];
    return alike;
}

enum err_code draft_read_gpus(struct draft *draft, struct err *err)
{
    struct conf_lines common = {0};
    for (size_t i = 0; i < draft->files->gres.count; i++)
        TRY(sort_line(draft, draft->files->gres.items[i], &common, err));
    json_auto_t *keys = json_object();
    for (guint i = 0; i < draft->nodes->len; i++) {
        const struct draft_node *node = draft->nodes->pdata[i];
        if (!i || !are_alike(node, draft->nodes->pdata[i - 1])) {
            json_object_clear(keys);
            TRY(describe(draft, node, &common, keys, err));
        }
        json_object_update(node->entry, keys);
    }
    return ERR_NONE;
}
