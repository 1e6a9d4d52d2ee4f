/* NodeName lines, and the entries of `nodes` that alike nodes share. */
#include <inttypes.h>
#include <string.h>

#include "base/hostlist.h"
#include "convert/stages.h"
#include "sheet/unicode.h"
#include "site/limits.h"

#define MOST_MIB (INT64_C(1) << 40)

enum {
    GUESSED_MIB_PER_CPU = 1024
};

/* Each is 0 if it is not given. */
struct layout {
    int64_t cpus;
    int64_t boards;
    int64_t sockets;
    int64_t cores;
    int64_t threads;
};

static enum err_code read_layout(const struct conf_line *line, struct layout *layout,
                                 struct err *err)
{
    TRY(conf_take_number(line, "Procs", SITE_MOST_CPUS, &layout->cpus, err));
    TRY(conf_take_number(line, "CPUs", SITE_MOST_CPUS, &layout->cpus, err));
    TRY(conf_take_number(line, "Boards", INT8_MAX, &layout->boards, err));
    TRY(conf_take_number(line, "Sockets", INT16_MAX, &layout->sockets, err));
    TRY(conf_take_number(line, "CoresPerSocket", SITE_MOST_CPUS, &layout->cores, err));
    return conf_take_number(line, "ThreadsPerCore", INT16_MAX, &layout->threads, err);
}

/* CPUs is what jobs can have, so it wins over a layout that does not make it. */
static void settle_layout(struct draft *draft, const struct conf_line *line, struct layout *layout)
{
    int64_t sockets = GREATER(layout->sockets, 1) * GREATER(layout->boards, 1);
    int64_t cores = GREATER(layout->cores, 1);
    int64_t threads = GREATER(layout->threads, 1);
    int64_t cpus = layout->cpus ? layout->cpus : sockets * cores * threads;
    if (!layout->sockets && layout->cores && cpus % (cores * threads) == 0)
        sockets = cpus / (cores * threads);
    if (!layout->cores && cpus % (sockets * threads) == 0)
        cores = cpus / (sockets * threads);
    if (threads > 1 && cpus == sockets * cores) {
        conf_note(draft->conf, line, "left out: ThreadsPerCore=%" PRId64 " (CPUs counts cores)",
                  threads);
        threads = 1;
    } else if (cpus != sockets * cores * threads) {
        conf_note(draft->conf, line,
                  "left out: sockets, cores and threads, which do not make %" PRId64 " CPUs", cpus);
        sockets = threads = 1;
    }
    *layout = (struct layout){.cpus = cpus, .sockets = sockets, .threads = threads};
}

/* Slurm's default of 1 MiB means that memory is not counted, and here it always is. */
static enum err_code read_memory(struct draft *draft, const struct conf_line *line, int64_t cpus,
                                 json_t *entry, struct err *err)
{
    int64_t mib = 0;
    TRY(conf_take_number(line, "RealMemory", MOST_MIB, &mib, err));
    if (mib <= 1) {
        int64_t each = 0;
        TRY(conf_take_number(draft_setting(draft, "DefMemPerCPU"), "DefMemPerCPU", INT32_MAX, &each,
                             err));
        mib = LESSER(cpus, SITE_MOST_CPUS) * (each ? each : GUESSED_MIB_PER_CPU);
        conf_note(draft->conf, line,
                  "there is no RealMemory, so 'memory' is a guess (%" PRId64 "M): set it", mib);
    }
    yaml_set_size(entry, "memory", mib);
    mib = 0;
    TRY(conf_take_number(line, "TmpDisk", MOST_MIB, &mib, err));
    yaml_set_size(entry, "tmp", mib);
    return ERR_NONE;
}

static enum err_code read_features(struct draft *draft, const struct conf_line *line, json_t *entry,
                                   struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    conf_take_words(line, "Features", ", ", &words);
    if (words.count > SITE_MOST_FEATURES)
        return conf_fail(line, err, ERR_TOO_BIG, "a node has more than the limit of %d features",
                         SITE_MOST_FEATURES);
    for (size_t i = 0; i < words.count; i++)
        if (!strings_contain(words.items, i, words.items[i]))
            json_array_append_new(
                yaml_list(entry, "features"),
                unicode_json(draft_name(draft, line, words.items[i], ":+=", NULL)));
    return ERR_NONE;
}

static enum err_code read_hardware(struct draft *draft, const struct conf_line *line, json_t *entry,
                                   struct err *err)
{
    struct layout layout = {0};
    TRY(read_layout(line, &layout, err));
    settle_layout(draft, line, &layout);
    yaml_set_count(entry, "cpus", layout.cpus);
    yaml_set_count(entry, "sockets", layout.sockets > 1 ? layout.sockets : 0);
    yaml_set_count(entry, "threads_per_core", layout.threads > 1 ? layout.threads : 0);
    TRY(read_memory(draft, line, layout.cpus, entry, err));
    conf_take_if(line, "State", "UNKNOWN,IDLE");
    return read_features(draft, line, entry, err);
}

static enum err_code read_addresses(struct draft *draft, const struct conf_line *line,
                                    size_t name_count, struct strlist *addresses, struct err *err)
{
    const char *key = conf_find(line, "NodeAddr") ? "NodeAddr" : "NodeHostname";
    TRY(draft_expand(draft, line, key, addresses, err));
    if (conf_find(line, "NodeHostname"))
        conf_take_if(line, "NodeHostname", line->pairs[0]->value);
    if (addresses->count > 1 && addresses->count < name_count) {
        conf_note(draft->conf, line, "left out: %s, which has %zu for %zu nodes", key,
                  addresses->count, name_count);
        strlist_free(addresses);
        *addresses = (struct strlist){0};
    }
    return ERR_NONE;
}

static enum err_code read_line(struct draft *draft, const struct conf_line *line, GHashTable *taken,
                               struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist addresses = {0};
    json_auto_t *entry = json_object();
    TRY(draft_expand(draft, line, "NodeName", &names, err));
    if (draft->nodes->len + names.count > SITE_MOST_NODES)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d nodes",
                         SITE_MOST_NODES);
    TRY(read_addresses(draft, line, names.count, &addresses, err));
    TRY(read_hardware(draft, line, entry, err));
    AUTO_STRLIST struct strlist repeated = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (g_hash_table_contains(draft->nodes_by_name, names.items[i])) {
            strlist_add(&repeated, names.items[i]);
            continue;
        }
        struct draft_node *node = arena_alloc(draft->arena, sizeof *node);
        *node = (struct draft_node){draft->nodes->len, arena_strdup(draft->arena, names.items[i]),
                                    draft_name(draft, line, names.items[i], "", taken),
                                    .line = line, .entry = json_copy(entry)};
        const char *address = addresses.count ? addresses.items[i % addresses.count] : node->name;
        if (strcmp(address, node->name) != 0)
            node->address = arena_strdup(draft->arena, address);
        g_ptr_array_add(draft->nodes, node);
        g_hash_table_insert(draft->nodes_by_name, (char *)node->slurm_name, node);
    }
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, repeated.items, repeated.count);
    if (repeated.count)
        conf_note(draft->conf, line, "left out, as they are declared above: %.200s", list.data);
    return ERR_NONE;
}

/* So that either spelling overrides a default in the other. */
static void unify_keys(const struct conf_line *line)
{
    for (size_t i = 0; i < line->count; i++) {
        if (strcasecmp(line->pairs[i]->key, "Feature") == 0)
            line->pairs[i]->key = "Features";
        if (strcasecmp(line->pairs[i]->key, "SocketsPerBoard") == 0)
            line->pairs[i]->key = "Sockets";
    }
}

enum err_code draft_read_nodes(struct draft *draft, struct err *err)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    struct conf_line *defaults = NULL;
    for (size_t i = 0; i < draft->files->main.count; i++) {
        struct conf_line *line = draft->files->main.items[i];
        if (!conf_is(line, "NodeName"))
            continue;
        unify_keys(line);
        TRY(conf_overlay(draft->conf, defaults, line, &line, err));
        if (conf_take_if(line, "NodeName", "DEFAULT"))
            defaults = line;
        else
            TRY(read_line(draft, line, taken, err));
    }
    if (!draft->nodes->len)
        return err_set(err, ERR_INVALID, "%s declares no node: it has no NodeName line",
                       draft->files->name);
    return ERR_NONE;
}

static int by_name(const void *left, const void *right)
{
    return hostlist_compare((*(struct draft_node *const *)left)->name,
                            (*(struct draft_node *const *)right)->name);
}

static void write_group(struct draft *draft, GPtrArray *group)
{
    g_ptr_array_sort(group, by_name);
    const struct draft_node *first = group->pdata[0];
    AUTO_FREE char **names = xcalloc(group->len, sizeof *names);
    AUTO_FREE char **addresses = xcalloc(group->len, sizeof *addresses);
    bool one_address = true;
    for (guint i = 0; i < group->len; i++) {
        const struct draft_node *node = group->pdata[i];
        names[i] = node->name;
        addresses[i] = node->address;
        one_address = one_address && g_strcmp0(node->address, first->address) == 0;
    }
    json_t *entry = json_pack("{so}", "names", draft_hosts(names, group->len));
    if (first->address)
        json_object_set_new(entry, "address", draft_hosts(addresses, one_address ? 1 : group->len));
    json_object_update(entry, first->entry);
    json_array_append_new(yaml_list(draft->site, "nodes"), entry);
}

enum err_code draft_write_nodes(struct draft *draft, struct err *err)
{
    g_autoptr(GHashTable) by_keys = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < draft->nodes->len; i++) {
        struct draft_node *node = draft->nodes->pdata[i];
        TRY(draft_apply_remark(node->line, node->entry, err));
        AUTO_FREE char *text = json_dumps(node->entry, JSON_COMPACT);
        AUTO_FREE char *keys = xasprintf("%d%s", node->address != NULL, text);
        GPtrArray *group = g_hash_table_lookup(by_keys, keys);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_keys, xstrdup(keys), group);
        }
        g_ptr_array_add(group, node);
    }
    for (guint i = 0; i < groups->len; i++)
        write_group(draft, groups->pdata[i]);
    return ERR_NONE;
}
