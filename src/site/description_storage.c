/* The description's file systems, and which nodes reach them. */
#include <string.h>

#include "base/hostlist.h"
#include "base/prose.h"
#include "model/filesystem.h"
#include "model/quota.h"
#include "model/wire.h"
#include "site/describer.h"
#include "site/node_groups.h"

static void add_quota(struct buf *out, const QuotaRule *rule, struct arena *arena)
{
    uint64_t bytes = rule->bytes ? rule->bytes : rule->soft_bytes;
    uint64_t files = rule->files ? rule->files : rule->soft_files;
    char *amounts[2];
    size_t count = 0;
    if (bytes)
        amounts[count++] = prose_size(arena, bytes >> 20);
    if (files)
        amounts[count++] = prose_count(arena, files, "file");
    if (count > 0)
        buf_printf(out, "%s%s a %s", out->len ? "; " : "", prose_list(arena, amounts, count),
                   quota_subject_name(rule->subject));
}

/* A rule for someone by name shows only as the fact that there are such rules. */
static char *word_quotas(const FileSystem *record, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < record->n_quotas; i++)
        if (!*record->quotas[i]->name)
            add_quota(&text, record->quotas[i], arena);
    if (text.len > 0)
        return arena_strdup(arena, text.data);
    if (record->n_quotas == 0)
        return "none";
    return arena_printf(arena, "allocated to each %s",
                        quota_subject_name(record->quotas[0]->subject));
}

static char *word_purge(const PurgeRule *rule, struct arena *arena)
{
    if (!rule)
        return "never";
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "after %s unused", prose_time(arena, rule->after_s));
    if (rule->notice_s)
        buf_printf(&text, ", with notice of %s", prose_time(arena, rule->notice_s));
    if (rule->quarantine_s)
        buf_printf(&text, "; restorable for %s", prose_time(arena, rule->quarantine_s));
    return arena_strdup(arena, text.data);
}

static char *word_type(FileSystem__Type type)
{
    static char *const names[] = {"",       "local", "ext4", "XFS",    "NFS",
                                  "Lustre", "GPFS",  "WEKA", "MooseFS"};
    return (size_t)type < COUNT_OF(names) ? names[type] : (char *)filesystem_type_name(type);
}

static DescribedStorage *describe_filesystem(const FileSystem *record, struct arena *arena)
{
    DescribedStorage *storage = wire_new(arena, &described_storage__descriptor);
    storage->name = record->name;
    storage->path = filesystem_shown_path(record, arena);
    storage->variable = record->variable;
    storage->type = word_type(record->type);
    storage->size_bytes = record->size_bytes;
    storage->description = record->description;
    storage->quota = word_quotas(record, arena);
    storage->purge = word_purge(record->purge, arena);
    storage->backup = record->backup ? record->backup->schedule->text : "none";
    return storage;
}

static void add_node(const struct site *site, struct node_groups *groups, const char *label,
                     const struct site_node *node, filesystem_set reached)
{
    char *names[FILESYSTEMS_MOST];
    DescribedReach reach = DESCRIBED_REACH__INIT;
    reach.label = (char *)label;
    reach.filesystems = names;
    for (size_t f = 0; f < site->filesystem_count; f++)
        if (reached & FILESYSTEM_BIT(f))
            names[reach.n_filesystems++] = site->filesystems[f].record->name;
    node_groups_add(groups, &reach, node->name);
}

static void add_logins(const struct site *site, struct node_groups *groups)
{
    AUTO_FREE filesystem_set *reached = xcalloc(site->login_count + 1, sizeof *reached);
    for (size_t f = 0; f < site->filesystem_count; f++) {
        AUTO_STRLIST struct strlist names = {0};
        if (hostlist_expand(site->filesystems[f].record->login_nodes, &names, &(struct err){0}))
            continue;
        for (size_t i = 0; i < names.count; i++)
            reached[site_find_host(site, names.items[i]) - site->logins] |= FILESYSTEM_BIT(f);
    }
    for (size_t n = 0; n < site->login_count; n++)
        add_node(site, groups, "Login nodes", &site->logins[n], reached[n]);
}

static void add_compute_nodes(const struct site *site, struct node_groups *groups,
                              const char *label, const struct bitmap *nodes)
{
    BITMAP_FOR_EACH (n, nodes) {
        filesystem_set reached = 0;
        for (size_t f = 0; f < site->filesystem_count; f++)
            reached |= bitmap_has(site->filesystems[f].nodes, n) ? FILESYSTEM_BIT(f) : 0;
        add_node(site, groups, label, &site->nodes[n], reached);
    }
}

static bool has_feature(const struct site_node *node, const char *feature)
{
    return strings_contain(node->features, node->feature_count, feature);
}

/* `counts` has the number of nodes in service with each feature. */
static bool selects(const struct site *site, const char *feature, const struct node_group *group,
                    GHashTable *counts)
{
    if (GPOINTER_TO_SIZE(g_hash_table_lookup(counts, feature)) != group->count)
        return false;
    for (size_t i = 0; i < group->count; i++)
        if (!has_feature(site_find_host(site, group->names[i]), feature))
            return false;
    return true;
}

/* Users know such nodes by the feature that they ask for. */
static void label_by_features(const struct describer *describer, struct node_group **groups,
                              size_t count)
{
    const struct site *site = describer->site;
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    BITMAP_FOR_EACH (n, describer->in_service) {
        for (size_t i = 0; i < site->nodes[n].feature_count; i++) {
            char *feature = site->nodes[n].features[i];
            size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, feature));
            g_hash_table_insert(counts, feature, GSIZE_TO_POINTER(seen + 1));
        }
    }
    DescribedReach *plain = NULL;
    size_t plain_count = 0;
    for (size_t g = 0; g < count; g++) {
        DescribedReach *reach = groups[g]->likeness;
        const struct site_node *first = site_find_host(site, groups[g]->names[0]);
        size_t i = 0;
        while (i < first->feature_count && !selects(site, first->features[i], groups[g], counts))
            i++;
        if (i < first->feature_count) {
            reach->label =
                arena_printf(describer->arena, "Compute nodes with %s", first->features[i]);
        } else {
            plain = reach;
            plain_count++;
        }
    }
    if (plain_count == 1)
        plain->label = "Other compute nodes";
}

static void describe_reach(const struct describer *describer)
{
    const struct site *site = describer->site;
    struct arena *arena = describer->arena;
    AUTO_NODE_GROUPS struct node_groups groups = node_groups_new(arena);
    add_logins(site, &groups);
    g_autofree struct bitmap *only_transfer = bitmap_copy(describer->transfer);
    bitmap_remove(only_transfer, describer->for_jobs);
    add_compute_nodes(site, &groups, "Transfer nodes", only_transfer);
    size_t others = groups.count;
    add_compute_nodes(site, &groups, "Compute nodes", describer->in_service);
    if (groups.count > others + 1)
        label_by_features(describer, groups.items + others, groups.count - others);
    for (size_t i = 0; i < groups.count; i++) {
        DescribedReach *reach = groups.items[i]->likeness;
        reach->nodes = node_group_hosts(groups.items[i], arena);
        reach->count = (uint32_t)groups.items[i]->count;
        ARENA_PUSH(arena, describer->out->reach, describer->out->n_reach, reach);
    }
}

void describe_storage(const struct describer *describer)
{
    const struct site *site = describer->site;
    Description *out = describer->out;
    for (size_t f = 0; f < site->filesystem_count; f++) {
        DescribedStorage *storage =
            describe_filesystem(site->filesystems[f].record, describer->arena);
        ARENA_PUSH(describer->arena, out->storage, out->n_storage, storage);
    }
    if (site->filesystem_count > 0)
        describe_reach(describer);
}
