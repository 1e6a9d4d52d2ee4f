#include <string.h>

#include "base/number.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

#define FEATURE_PUNCTUATION NAME_PUNCTUATION ":+="

/* Nodes that differ only in name. */
struct node_entry {
    struct strlist names;
    struct site_node node;
};

static enum err_code read_count(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    int64_t count = 0;
    TRY(value_check_text(value, err));
    TRY(number_parse(value->text, 1, SITE_MOST_CPUS, &count, err));
    *(uint32_t *)field = (uint32_t)count;
    return ERR_NONE;
}

static enum err_code read_names(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    const struct strlist *names = field;
    TRY(value_read_hosts(reader, value, field, err));
    if (reader->site->node_count + names->count > SITE_MOST_NODES)
        return err_set(err, ERR_TOO_BIG, "this makes %zu nodes, and the limit is %d",
                       reader->site->node_count + names->count, SITE_MOST_NODES);
    for (size_t i = 0; i < names->count; i++) {
        TRY(value_check_name(names->items[i], NAME_PUNCTUATION, err));
        if (strcasecmp(names->items[i], ALL_NODES) == 0)
            return err_set(err, ERR_INVALID, "'%s' means every node, so it cannot name one",
                           names->items[i]);
    }
    return ERR_NONE;
}

static enum err_code add_features(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    struct site_node *node = field;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, ", \t\n");
    for (size_t i = 0; i < words.count; i++) {
        TRY(value_check_name(words.items[i], FEATURE_PUNCTUATION, err));
        if (strings_contain(node->features, node->feature_count, words.items[i]))
            continue;
        if (node->feature_count == SITE_MOST_FEATURES)
            return err_set(err, ERR_TOO_BIG, "a node has more than the limit of %d features",
                           SITE_MOST_FEATURES);
        char *feature = arena_strdup(reader->arena, words.items[i]);
        ARENA_PUSH(reader->arena, node->features, node->feature_count, feature);
    }
    return ERR_NONE;
}

static enum err_code read_features(struct reader *reader, const struct value *value, void *node,
                                   struct err *err)
{
    if (value->kind == VALUE_NOTHING)
        return ERR_NONE;
    return value_read_each(reader, value, add_features, node, err);
}

#define FIELD(name) offsetof(struct node_entry, name)

static const struct key node_keys[] = {
    {"names", read_names, FIELD(names), .required = true},
    {"cpus", read_count, FIELD(node.cpus)},
    {"sockets", read_count, FIELD(node.sockets)},
    {"cores_per_socket", read_count, FIELD(node.cores_per_socket)},
    {"threads_per_core", read_count, FIELD(node.threads_per_core)},
    {"memory", value_read_size, FIELD(node.memory_mib), .required = true},
    {"features", read_features, FIELD(node)},
    {"address"},
    {"gpus"},
    {"role"},
    {"switch"},
    {"warranty_ends"},
};

/* The first factor that was left out takes up what the others leave of `cpus`; the rest are 1. */
static enum err_code settle_layout(struct site_node *node, struct err *err)
{
    uint32_t *factors[] = {&node->cores_per_socket, &node->sockets, &node->threads_per_core};
    if (!node->cpus && !node->cores_per_socket)
        return err_set(err, ERR_INVALID, "an entry of 'nodes' needs 'cpus'");
    uint32_t *open = NULL;
    uint64_t product = 1;
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        if (!*factors[i] && !open)
            open = factors[i];
        *factors[i] = GREATER(*factors[i], 1);
        product *= *factors[i];
    }
    if (product > SITE_MOST_CPUS)
        return err_set(err, ERR_TOO_BIG, "this makes %ju CPUs in a node, and the limit is %d",
                       (uintmax_t)product, SITE_MOST_CPUS);
    if (!node->cpus)
        node->cpus = (uint32_t)product;
    if (open ? node->cpus % product != 0 : node->cpus != product)
        return err_set(err, ERR_INVALID,
                       "cpus is %u, but sockets x cores_per_socket x threads_per_core is %s%u",
                       node->cpus, open ? "a multiple of " : "", (uint32_t)product);
    if (open)
        *open = node->cpus / (uint32_t)product;
    return ERR_NONE;
}

static void free_entry(struct node_entry *entry)
{
    strlist_free(&entry->names);
}

static enum err_code read_entry(struct reader *reader, const struct value *map, UNUSED void *field,
                                struct err *err)
{
    static const struct key_table table = {"an entry of 'nodes'", node_keys, COUNT_OF(node_keys)};
    __attribute__((cleanup(free_entry))) struct node_entry entry = {0};
    TRY(reader_read_map(reader, &table, map, &entry, err));
    if (settle_layout(&entry.node, err)) {
        reader->fault_line = map->line;
        return err->code;
    }
    struct site *site = reader->site;
    for (size_t i = 0; i < entry.names.count; i++) {
        entry.node.name = arena_strdup(reader->arena, entry.names.items[i]);
        TRY(reader_declare(reader, site->storage->nodes, "node", entry.node.name, map->line, err));
        site->nodes = xgrow(site->nodes, site->node_count, sizeof *site->nodes);
        site->nodes[site->node_count++] = entry.node;
    }
    return ERR_NONE;
}

enum err_code section_read_nodes(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    TRY(reader_read_list(reader, value, read_entry, field, err));
    if (reader->site->node_count == 0)
        return err_set(err, ERR_INVALID, "at least one node is needed");
    return ERR_NONE;
}
