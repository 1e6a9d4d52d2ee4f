/* nodes.c - the site file's `nodes`. */
#include <arpa/inet.h>
#include <string.h>

#include "model/wire.h"
#include "site/date.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

#define FEATURE_PUNCTUATION NAME_PUNCTUATION ":+="

/* Nodes that differ only in name. */
struct node_entry {
    struct strlist names;
    struct strlist addresses;
    struct site_node node;
    Hardware hardware;
    Asset asset;
    struct site_labels labels;
};

static enum err_code read_names(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    const struct strlist *names = field;
    TRY(value_read_hosts(reader, value, field, err));
    size_t count = reader->site->node_count + reader->site->login_count + names->count;
    if (count > SITE_MOST_NODES)
        return err_set(err, ERR_TOO_BIG, "this makes %zu nodes, and the limit is %d", count,
                       SITE_MOST_NODES);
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

static bool is_address(const char *text)
{
    struct in6_addr address;
    if (strchr(text, ':'))
        return inet_pton(AF_INET6, text, &address) == 1;
    if (!text[strspn(text, "0123456789.")])
        return inet_pton(AF_INET, text, &address) == 1;
    return g_ascii_isalnum(*text) &&
           !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS NAME_PUNCTUATION)];
}

static enum err_code read_addresses(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    struct node_entry *entry = field;
    const struct strlist *addresses = &entry->addresses;
    TRY(value_read_hosts(reader, value, &entry->addresses, err));
    if (addresses->count != 1 && addresses->count != entry->names.count)
        return err_set(err, ERR_INVALID,
                       "there are %zu for %zu names; give one for each, or one for all",
                       addresses->count, entry->names.count);
    for (size_t i = 0; i < addresses->count; i++)
        if (!is_address(addresses->items[i]))
            return err_set(err, ERR_INVALID,
                           "'%.60s' is neither a host name nor an IP address (give no port)",
                           addresses->items[i]);
    return ERR_NONE;
}

#define FIELD(name) offsetof(struct node_entry, name)
#define UP_TO_MOST_CPUS .least = 1, .most = SITE_MOST_CPUS

static const char *const roles[] = {
    [SITE_ROLE_COMPUTE] = "compute", [SITE_ROLE_LOGIN] = "login", NULL};

static const struct key node_keys[] = {
    {"names", read_names, FIELD(names), .required = true},
    {"cpus", value_read_within, FIELD(node.cpus), UP_TO_MOST_CPUS},
    {"sockets", value_read_within, FIELD(node.sockets), UP_TO_MOST_CPUS},
    {"cores_per_socket", value_read_within, FIELD(node.cores_per_socket), UP_TO_MOST_CPUS},
    {"threads_per_core", value_read_within, FIELD(node.threads_per_core), UP_TO_MOST_CPUS},
    {"memory", value_read_size, FIELD(node.memory_mib)},
    {"features", read_features, FIELD(node)},
    {"address", read_addresses},
    {"role", value_read_choice, FIELD(node.role), .choices = roles},
    {"tmp", value_read_size, FIELD(hardware.tmp_mib)},
    {"gpus", section_read_gpus, FIELD(hardware)},
    {"gpu_devices", section_read_gpu_devices, FIELD(hardware)},
    {"switch", section_read_node_switch, FIELD(node.island)},
    {"whole_node_jobs_only", value_read_flag, FIELD(node.whole_node_jobs_only)},
    {"model", value_read_text, FIELD(asset.model)},
    {"vendor", value_read_text, FIELD(asset.vendor)},
    {"owner", value_read_text, FIELD(asset.owner)},
    {"purchased", value_read_day, FIELD(asset.purchased)},
    {"warranty_ends", value_read_day, FIELD(asset.warranty_ends)},
    {"retires", value_read_day_or_time, FIELD(asset.retires)},
    {"description", value_read_text, FIELD(labels.description)},
    {"cpu_model", value_read_text, FIELD(labels.cpu_model)},
    {"gpu_model", value_read_text, FIELD(labels.gpu_model)},
    {"alias", value_read_text, FIELD(labels.alias)},
    {"serves", section_read_services, FIELD(labels.services)},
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

/* The hardware of the entries so far, by whether they take only whole-node jobs. The scheduler
 * judges once for all nodes that share one, however the file has declared them. */
struct kinds {
    GTree *hardware[2];
};

static Hardware *share_hardware(struct arena *arena, GTree *known, const Hardware *hardware)
{
    Hardware *shared = g_tree_lookup(known, hardware);
    if (!shared) {
        shared = arena_copy(arena, hardware, sizeof *hardware);
        g_tree_insert(known, shared, shared);
    }
    return shared;
}

/* A login node may be merged from the same anchor as the rest, but nothing is scheduled on it. */
static enum err_code settle_hardware(struct arena *arena, const struct kinds *kinds,
                                     struct node_entry *entry, struct err *err)
{
    struct site_node *node = &entry->node;
    if (node->role == SITE_ROLE_LOGIN) {
        *node = (struct site_node){.role = SITE_ROLE_LOGIN,
                                   .island = SITE_NOT_FOUND,
                                   .hardware = wire_new(arena, &hardware__descriptor)};
        return ERR_NONE;
    }
    if (!node->memory_mib)
        return err_set(err, ERR_INVALID, "an entry of 'nodes' needs 'memory'");
    TRY(settle_layout(node, err));
    Hardware *hardware = &entry->hardware;
    hardware->cpus = node->cpus;
    hardware->sockets = node->sockets;
    hardware->cores_per_socket = node->cores_per_socket;
    hardware->threads_per_core = node->threads_per_core;
    hardware->memory_mib = node->memory_mib;
    hardware->features = node->features;
    hardware->n_features = node->feature_count;
    node->hardware = share_hardware(arena, kinds->hardware[node->whole_node_jobs_only], hardware);
    return ERR_NONE;
}

enum err_code section_add_node(struct reader *reader, const struct site_node *node, size_t line,
                               struct err *err)
{
    struct site *site = reader->site;
    bool login = node->role == SITE_ROLE_LOGIN;
    GHashTable *alike = login ? site->storage->logins : site->storage->nodes;
    GHashTable *others = login ? site->storage->nodes : site->storage->logins;
    TRY(reader_check_new(reader, others, "node", node->name, line, err));
    TRY(reader_declare(reader, alike, "node", node->name, line, err));
    struct site_node **nodes = login ? &site->logins : &site->nodes;
    size_t *count = login ? &site->login_count : &site->node_count;
    *nodes = xgrow(*nodes, *count, sizeof **nodes);
    (*nodes)[(*count)++] = *node;
    return ERR_NONE;
}

static void free_entry(struct node_entry *entry)
{
    strlist_free(&entry->addresses);
    strlist_free(&entry->names);
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *kinds,
                                struct err *err)
{
    static const struct key_table table = {"an entry of 'nodes'", node_keys, COUNT_OF(node_keys)};
    __attribute__((cleanup(free_entry))) struct node_entry entry = {
        .node.island = SITE_NOT_FOUND, .hardware = HARDWARE__INIT, .asset = ASSET__INIT};
    TRY(reader_read_map(reader, &table, map, &entry, err));
    if (settle_hardware(reader->arena, kinds, &entry, err) || date_check_order(&entry.asset, err))
        return reader_blame(reader, map->line, err);
    entry.node.labels = arena_copy(reader->arena, &entry.labels, sizeof entry.labels);
    if (asset__get_packed_size(&entry.asset) > 0)
        entry.node.asset = arena_copy(reader->arena, &entry.asset, sizeof entry.asset);
    for (size_t i = 0; i < entry.names.count; i++) {
        entry.node.name = arena_strdup(reader->arena, entry.names.items[i]);
        if (entry.addresses.count == 0)
            entry.node.address = entry.node.name;
        else if (i < entry.addresses.count)
            entry.node.address = arena_strdup(reader->arena, entry.addresses.items[i]);
        TRY(section_add_node(reader, &entry.node, map->line, err));
    }
    return ERR_NONE;
}

enum err_code section_read_nodes(struct reader *reader, const struct value *value,
                                 UNUSED void *field, struct err *err)
{
    g_autoptr(GTree) shareable = g_tree_new(wire_compare);
    g_autoptr(GTree) whole_only = g_tree_new(wire_compare);
    TRY(reader_read_list(reader, value, read_entry, &(struct kinds){{shareable, whole_only}}, err));
    if (reader->site->node_count == 0)
        return err_set(err, ERR_INVALID, "at least one compute node is needed");
    section_grade_nodes(reader->site);
    return ERR_NONE;
}
