#include "site/site.h"

#include <string.h>

#include "base/io.h"
#include "model/wire.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"
#include "site/window.h"

static enum err_code read_node_timeout(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    TRY(value_read_time(reader, value, field, err));
    if (*(int64_t *)field < SITE_LEAST_NODE_TIMEOUT_S)
        return err_set(err, ERR_INVALID, "the time must be at least %ds",
                       SITE_LEAST_NODE_TIMEOUT_S);
    return ERR_NONE;
}

/* What the keys at the top fill. The site comes first, so that its offsets serve for both. */
struct top {
    struct site site;
    JobSettings settings;
};

static const char *const containments[] = {"auto", [CONTAINMENT__PROCESS] = "process", NULL};

/* A section comes after those that it refers to. */
static const struct key site_keys[] = {
    {"cluster", value_read_name, offsetof(struct site, cluster), .usual = "drover"},
    {"about", section_read_about, offsetof(struct site, about)},
    {"store", section_read_store, offsetof(struct site, database)},
    {"retention", section_read_retention, offsetof(struct site, retention)},
    {"containment", value_read_choice, offsetof(struct top, settings.containment),
     .choices = containments},
    {"switches", section_read_switches},
    {"island_wait", value_read_pause, offsetof(struct site, island_wait_s), .usual = "10m"},
    {"pools", section_read_pools},
    {"nodes", section_read_nodes},
    {"partitions", section_read_partitions},
    {"condos", section_read_condos},
    {"administrators", section_read_people, offsetof(struct site, administrators)},
    {"operators", section_read_people, offsetof(struct site, operators)},
    {"submitters", section_read_submitters, offsetof(struct site, submitters)},
    {"require_account", value_read_flag, offsetof(struct site, require_account)},
    {"fair_share", section_read_fair_share, USUALLY_EMPTY},
    {"qos", section_read_qos},
    {"accounts", section_read_accounts},
    {"users", section_read_users},
    {"licences", section_read_licences},
    {"dialect", section_read_dialect, offsetof(struct site, dialect), .usual = "torque"},
    {"resource_names", section_read_resource_names},
    {"node_timeout", read_node_timeout, offsetof(struct site, node_timeout_s), .usual = "5m"},
    {"scheduling", section_read_scheduling},
    {"tmp_folder", value_read_path, offsetof(struct top, settings.tmp_folder),
     .usual = SITE_DEFAULT_TMP_FOLDER},
    {"max_processes", value_read_number, offsetof(struct top, settings.max_processes),
     .usual = "16384"},
    {"limits", section_read_limits, USUALLY_EMPTY},
    {"hooks", section_read_hooks, USUALLY_EMPTY},
    {"reboots", section_read_reboots, offsetof(struct site, reboots), USUALLY_EMPTY},
    {"baseline", section_read_baseline},
    {"mail", section_read_mail, offsetof(struct site, mail), USUALLY_EMPTY},
    {"inventory", section_read_inventory, offsetof(struct site, inventory)},
    {"software", section_read_software},
    {"time_zone", section_read_time_zone, offsetof(struct site, time_zone)},
    {"reservations", section_read_reservations},
    {"filesystems", section_read_filesystems},
    {"parallel_environments", section_read_environments},
    {"portal", section_read_portal, USUALLY_EMPTY},
};

static struct site *site_new(void)
{
    struct top *top = xcalloc(1, sizeof *top);
    struct site *site = &top->site;
    site->default_partition = SITE_NOT_FOUND;
    site->storage = xcalloc(1, sizeof *site->storage);
    site->storage->nodes = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->partitions = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->switches = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->logins = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->licences = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->accounts = g_hash_table_new(g_str_hash, g_str_equal);
    site->storage->qos = g_hash_table_new(g_str_hash, g_str_equal);
    site->accounting = wire_new(&site->storage->arena, &account_list__descriptor);
    site->settings = &top->settings;
    job_settings__init(site->settings);
    site->settings->hooks = wire_new(&site->storage->arena, &node_hooks__descriptor);
    site->settings->software = wire_new(&site->storage->arena, &software__descriptor);
    section_default_inventory(site);
    return site;
}

void site_free(struct site *site)
{
    if (!site)
        return;
    for (size_t i = 0; i < site->partition_count; i++)
        free(site->partitions[i].nodes);
    for (size_t i = 0; i < site->environment_count; i++)
        free(site->environments[i].nodes);
    for (size_t i = 0; i < site->window_count; i++)
        window_clear(&site->windows[i]);
    for (size_t i = 0; i < site->filesystem_count; i++)
        free(site->filesystems[i].nodes);
    free(site->nodes);
    free(site->logins);
    free(site->condos);
    free(site->condo_nodes);
    g_hash_table_destroy(site->storage->nodes);
    g_hash_table_destroy(site->storage->logins);
    g_hash_table_destroy(site->storage->switches);
    g_hash_table_destroy(site->storage->licences);
    g_hash_table_destroy(site->storage->accounts);
    g_hash_table_destroy(site->storage->qos);
    g_hash_table_destroy(site->storage->partitions);
    arena_free(&site->storage->arena);
    free(site->storage);
    free(site);
}

static enum err_code read_site(struct reader *reader, const char *text, size_t length,
                               struct err *err)
{
    if (length > SITE_MOST_BYTES)
        return err_set(err, ERR_TOO_BIG, "the file is larger than the limit of %d bytes",
                       SITE_MOST_BYTES);
    AUTO_ARENA struct arena tree = {0};
    const struct value *root = NULL;
    TRY(document_parse(length ? text : "", length, &tree, &root, &reader->fault_line, err));
    if (root->kind == VALUE_NOTHING)
        return err_set(err, ERR_INVALID, "the file is empty; a site needs at least 'nodes'");
    const struct member *pools = root->kind == VALUE_MAP ? value_find(root, "pools") : NULL;
    struct key keys[COUNT_OF(site_keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        keys[i] = site_keys[i];
        keys[i].required = keys[i].read == section_read_nodes && !(pools && pools->value->count);
    }
    struct key_table table = {"the site file", keys, COUNT_OF(keys), "x-"};
    TRY(reader_read_map(reader, &table, root, reader->site, err));
    if (reader->site->environment_count == 0)
        TRY(section_imply_environments(reader, err));
    return reader->site->partition_count ? ERR_NONE : section_add_main_partition(reader, err);
}

enum err_code site_parse(const char *name, const char *text, size_t length, struct site **site,
                         struct err *err)
{
    struct reader reader = {.site = site_new()};
    reader.arena = &reader.site->storage->arena;
    if (read_site(&reader, text, length, err)) {
        site_free(reader.site);
        *site = NULL;
        return err_prefix(err, "%s:%zu", name, GREATER(reader.fault_line, 1));
    }
    *site = reader.site;
    return ERR_NONE;
}

enum err_code site_load(const char *path, struct site **site, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    *site = NULL;
    TRY(io_read_file(path, SITE_MOST_BYTES, &text, err));
    return site_parse(path, text.data, text.len, site, err);
}

static size_t find_position(GHashTable *table, const char *name)
{
    const struct declaration *declaration = g_hash_table_lookup(table, name);
    return declaration ? declaration->position : SITE_NOT_FOUND;
}

size_t site_find_node(const struct site *site, const char *name)
{
    return find_position(site->storage->nodes, name);
}

size_t site_find_partition(const struct site *site, const char *name)
{
    return find_position(site->storage->partitions, name);
}

const struct site_condo *site_find_condo(const struct site *site, const char *name)
{
    size_t partition = site_find_partition(site, name);
    return partition == SITE_NOT_FOUND ? NULL : site->partitions[partition].condo;
}

size_t site_find_licence(const struct site *site, const char *name)
{
    return find_position(site->storage->licences, name);
}

const struct site_node *site_find_host(const struct site *site, const char *name)
{
    size_t position = site_find_node(site, name);
    if (position != SITE_NOT_FOUND)
        return &site->nodes[position];
    position = find_position(site->storage->logins, name);
    return position == SITE_NOT_FOUND ? NULL : &site->logins[position];
}

size_t site_find_filesystem(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->filesystem_count; i++)
        if (strcmp(site->filesystems[i].record->name, name) == 0)
            return i;
    return SITE_NOT_FOUND;
}
