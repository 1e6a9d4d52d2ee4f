/* PartitionName and NodeSet lines. */
#include <string.h>

#include "base/hostlist.h"
#include "convert/stages.h"
#include "model/limits.h"
#include "sheet/unicode.h"
#include "site/limits.h"

struct reading {
    struct draft *draft;
    GHashTable *sets;     /* bitmaps, by name */
    GHashTable *declared; /* Slurm's names */
    GHashTable *taken;
    struct draft_partition *usual; /* the default */
};

static enum err_code read_nodes(struct reading *reading, const struct conf_line *line,
                                struct bitmap *nodes, struct err *err)
{
    struct draft *draft = reading->draft;
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist unknown = {0};
    TRY(draft_expand(draft, line, "Nodes", &names, err));
    bool has_all = false;
    for (size_t i = 0; i < names.count; i++) {
        const struct draft_node *node = g_hash_table_lookup(draft->nodes_by_name, names.items[i]);
        const struct bitmap *set = g_hash_table_lookup(reading->sets, names.items[i]);
        if (node)
            bitmap_set(nodes, node->position, true);
        else if (set)
            bitmap_add(nodes, set);
        else if (strcasecmp(names.items[i], "ALL") == 0)
            has_all = true;
        else
            strlist_add(&unknown, names.items[i]);
    }
    for (guint i = 0; has_all && i < draft->nodes->len; i++)
        bitmap_set(nodes, i, true);
    draft_note_unknown(draft, line, &unknown);
    return ERR_NONE;
}

static enum err_code read_set(struct reading *reading, const struct conf_line *line,
                              struct err *err)
{
    const GPtrArray *all = reading->draft->nodes;
    if (g_hash_table_size(reading->sets) == SITE_MOST_PARTITIONS)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d node sets",
                         SITE_MOST_PARTITIONS);
    AUTO_FREE struct bitmap *nodes = bitmap_new(all->len);
    TRY(read_nodes(reading, line, nodes, err));
    const char *feature = conf_take(line, "Feature");
    const struct conf_line *judged = NULL;
    bool has = false;
    for (guint i = 0; feature && i < all->len; i++) {
        const struct draft_node *node = all->pdata[i];
        if (node->line != judged)
            has = conf_list_has(conf_take(judged = node->line, "Features"), feature);
        if (has)
            bitmap_set(nodes, i, true);
    }
    conf_take(line, "NodeSet");
    g_hash_table_insert(reading->sets, (char *)line->pairs[0]->value, g_steal_pointer(&nodes));
    return ERR_NONE;
}

static enum err_code read_bounds(struct draft *draft, const struct draft_partition *partition,
                                 struct err *err)
{
    const struct conf_line *line = partition->line;
    int64_t usual_s = 0;
    int64_t longest_s = 0;
    int64_t least = 0;
    int64_t most = 0;
    TRY(conf_take_time(line, "DefaultTime", &usual_s, err));
    TRY(conf_take_time(line, "MaxTime", &longest_s, err));
    TRY(conf_take_number(line, "MinNodes", UINT32_MAX, &least, err));
    TRY(conf_take_number(line, "MaxNodes", UINT32_MAX, &most, err));
    if (longest_s && usual_s > longest_s) {
        conf_note(draft->conf, line, "DefaultTime is over MaxTime, and is cut to it");
        usual_s = longest_s;
    }
    if (least > (int64_t)partition->node_count || (most && least > most)) {
        conf_note(draft->conf, line, "left out: MinNodes, which no job could meet");
        least = 0;
    }
    yaml_set_time(partition->entry, "default_time", usual_s);
    yaml_set_time(partition->entry, "max_time", longest_s);
    yaml_set_count(partition->entry, "min_nodes", least > 1 ? least : 0);
    yaml_set_count(partition->entry, "max_nodes", most > LIMIT_COUNT ? 0 : most);
    return ERR_NONE;
}

static enum err_code read_sharing(struct draft *draft, struct draft_partition *partition,
                                  struct err *err)
{
    const struct conf_line *line = partition->line;
    bool has_own = conf_find(line, "DefMemPerCPU") || conf_find(line, "DefMemPerNode");
    int64_t mib = 0;
    TRY(conf_take_number(has_own ? line : draft_setting(draft, "DefMemPerCPU"), "DefMemPerCPU",
                         INT32_MAX, &mib, err));
    yaml_set_size(partition->entry, "default_memory_per_cpu", mib);
    TRY(conf_take_number(line, "Priority", UINT32_MAX, &partition->tier, err));
    TRY(conf_take_number(line, "PriorityTier", UINT32_MAX, &partition->tier, err));
    if (partition->tier != 1)
        json_object_set_new(partition->entry, "priority",
                            json_integer(LESSER(partition->tier, UINT16_MAX)));
    if (conf_take_if(line, "OverSubscribe", "EXCLUSIVE") ||
        conf_take_if(line, "Shared", "EXCLUSIVE") ||
        draft_take_setting_if(draft, "SelectType", "select/linear"))
        json_object_set_new(partition->entry, "whole_nodes", json_true());
    return ERR_NONE;
}

/* Empty if the key is absent or lets all in. A name may hold blanks, as "domain users" does. */
static void take_names(const struct conf_line *line, const char *key, struct strlist *names)
{
    if (conf_take_if(line, key, "ALL") || !conf_take(line, key))
        return;
    g_auto(GStrv) pieces = g_strsplit(conf_take(line, key), ",", 0);
    for (char **piece = pieces; *piece; piece++)
        if (*g_strstrip(*piece))
            strlist_add(names, *piece);
}

/* A partition that accounts closed stays closed: to their users, or else to groups of their names.
 */
static void read_access(struct draft *draft, const struct conf_line *line, json_t *entry)
{
    if (conf_take_if(line, "RootOnly", "YES,TRUE,1")) {
        json_object_set_new(entry, "submitters", json_pack("{s[s]}", "users", "root"));
        return;
    }
    AUTO_STRLIST struct strlist accounts = {0};
    AUTO_STRLIST struct strlist groups = {0};
    take_names(line, "AllowAccounts", &accounts);
    take_names(line, "AllowGroups", &groups);
    json_auto_t *users = json_object();
    for (size_t i = 0; i < accounts.count; i++)
        if (!draft_add_users_of(draft, accounts.items[i], users) && draft->files->accounts.count)
            conf_note(draft->conf, line, "the dump has no account '%.80s'", accounts.items[i]);
    const char *user = NULL;
    json_t *unused = NULL;
    json_object_foreach (users, user, unused)
        json_array_append_new(yaml_list(yaml_map(entry, "submitters"), "users"),
                              unicode_json(user));
    const struct strlist *names = groups.count ? &groups : &accounts;
    if (!json_object_size(users) && names->count)
        json_object_set_new(yaml_map(entry, "submitters"), "groups",
                            yaml_texts(names->items, names->count));
    if (groups.count && accounts.count)
        conf_find(line, json_object_size(users) ? "AllowGroups" : "AllowAccounts")->taken = false;
    else if (accounts.count && !json_object_size(users) && !line->remark)
        conf_note(draft->conf, line,
                  "AllowAccounts is read as Unix groups of the same names; give "
                  "--accounts to have their users");
}

static void read_qos(struct draft *draft, const struct conf_line *line, json_t *entry)
{
    const struct conf_pair *pair = conf_find(line, "QOS");
    g_autofree char *name = g_ascii_strdown(pair ? pair->value : "", -1);
    json_t *limits = json_object_get(g_hash_table_lookup(draft->qos, name), "limits");
    if (limits && conf_take(line, "QOS"))
        json_object_set(entry, "limits", limits);
}

static void take_what_is_usual(const struct conf_line *line)
{
    static const char *const rows[][2] = {
        {"State", "UP"},           {"AllocNodes", "ALL"}, {"AllowQos", "ALL"},
        {"Default", "NO,FALSE,0"}, {"Hidden", "NO"},      {"RootOnly", "NO"},
        {"OverSubscribe", "NO"},   {"Shared", "NO"},      {"DisableRootJobs", "NO"},
        {"ExclusiveUser", "NO"},   {"ReqResv", "NO"},     {"LLN", "NO"},
        {"PreemptMode", "OFF"},    {"GraceTime", "0"},    {"PriorityJobFactor", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        conf_take_if(line, rows[i][0], rows[i][1]);
}

static enum err_code read_partition(struct reading *reading, const struct conf_line *line,
                                    struct err *err)
{
    struct draft *draft = reading->draft;
    if (!g_hash_table_add(reading->declared, (char *)line->pairs[0]->value))
        return ERR_NONE;
    if (g_hash_table_size(reading->declared) > SITE_MOST_PARTITIONS)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d partitions",
                         SITE_MOST_PARTITIONS);
    AUTO_FREE struct bitmap *nodes = bitmap_new(draft->nodes->len);
    TRY(read_nodes(reading, line, nodes, err));
    if (bitmap_is_empty(nodes)) {
        conf_note(draft->conf, line, "the partition %.80s has no nodes", line->pairs[0]->value);
        return ERR_NONE;
    }
    conf_take(line, "PartitionName");
    struct draft_partition *partition = arena_alloc(draft->arena, sizeof *partition);
    *partition = (struct draft_partition){
        line, draft_name(draft, line, line->pairs[0]->value, "", reading->taken),
        .node_count = bitmap_count(nodes), .entry = json_object(), .tier = 1};
    partition->nodes = g_steal_pointer(&nodes);
    g_ptr_array_add(draft->partitions, partition);
    if (conf_take_if(line, "Default", "YES,TRUE,1")) {
        if (reading->usual) {
            json_object_del(reading->usual->entry, "default");
            conf_note(draft->conf, reading->usual->line, "left out: Default, as %s has it later",
                      partition->name);
        }
        reading->usual = partition;
        json_object_set_new(partition->entry, "default", json_true());
    }
    TRY(read_bounds(draft, partition, err));
    TRY(read_sharing(draft, partition, err));
    read_access(draft, line, partition->entry);
    read_qos(draft, line, partition->entry);
    return ERR_NONE;
}

enum err_code draft_read_partitions(struct draft *draft, struct err *err)
{
    g_autoptr(GHashTable) sets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free);
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    struct reading reading = {draft, sets, declared, taken};
    const struct conf_lines *lines = &draft->files->main;
    for (size_t i = 0; i < lines->count; i++)
        if (conf_is(lines->items[i], "NodeSet"))
            TRY(read_set(&reading, lines->items[i], err));
    struct conf_line *defaults = NULL;
    for (size_t i = 0; i < lines->count; i++) {
        struct conf_line *line = lines->items[i];
        if (!conf_is(line, "PartitionName"))
            continue;
        take_what_is_usual(line);
        TRY(conf_overlay(draft->conf, defaults, line, &line, err));
        if (strcasecmp(line->pairs[0]->value, "DEFAULT") == 0 && conf_take(line, "PartitionName"))
            defaults = line;
        else
            TRY(read_partition(&reading, line, err));
    }
    if (!draft->partitions->len)
        conf_note(draft->conf, ((struct draft_node *)draft->nodes->pdata[0])->line,
                  "there is no partition, so all nodes are in one called main");
    return ERR_NONE;
}

static json_t *hosts_of(const struct draft *draft, const struct draft_partition *partition)
{
    if (partition->node_count == draft->nodes->len)
        return json_string("all");
    AUTO_FREE char **names = xcalloc(partition->node_count, sizeof *names);
    size_t count = 0;
    BITMAP_FOR_EACH (node, partition->nodes)
        names[count++] = ((struct draft_node *)draft->nodes->pdata[node])->name;
    hostlist_sort(names, count);
    return draft_hosts(names, count);
}

enum err_code draft_write_partitions(struct draft *draft, struct err *err)
{
    for (guint i = 0; i < draft->partitions->len; i++) {
        const struct draft_partition *partition = draft->partitions->pdata[i];
        json_t *entry =
            json_pack("{ssso}", "name", partition->name, "nodes", hosts_of(draft, partition));
        json_array_append_new(yaml_list(draft->site, partition->is_condo ? "condos" : "partitions"),
                              entry);
        json_object_update(entry, partition->entry);
        TRY(draft_apply_remark(partition->line, entry, err));
        json_object_del(entry, "condo");
    }
    /* A lone partition is the default unless it says otherwise. */
    json_t *all = yaml_list(draft->site, "partitions");
    if (json_array_size(all) == 1 && !json_object_get(json_array_get(all, 0), "default"))
        json_object_set_new(json_array_get(all, 0), "default", json_false());
    return ERR_NONE;
}
