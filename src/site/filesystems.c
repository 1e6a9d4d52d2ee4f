/* The site's file systems: where each is, and which nodes reach it. */
#include <string.h>

#include "base/hostlist.h"
#include "base/pathname.h"
#include "model/filesystem.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/storage_rules.h"
#include "site/values.h"

enum {
    MOST_OTHER_PATHS = 8
};

struct entry {
    FileSystem record;
    struct bitmap *nodes;
    struct bitmap *logins;
};

static void free_entry(struct entry *entry)
{
    free(entry->nodes);
    free(entry->logins);
}

/* "/scratch/$USER" is /scratch, with a folder for each user. */
static enum err_code read_path(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    FileSystem *record = field;
    TRY(value_read_path(reader, value, &record->path, err));
    record->path = pathname_tidy(reader->arena, "/", record->path);
    char *last = strrchr(record->path, '/');
    if (strcmp(last, "/$USER") == 0 || strcmp(last, "/${USER}") == 0)
        record->user_folders = record->path;
    if (strcmp(last, "/$GROUP") == 0 || strcmp(last, "/${GROUP}") == 0)
        record->group_folders = record->path;
    if (*record->user_folders || *record->group_folders)
        *last = '\0';
    if (strchr(record->path, '$'))
        return err_set(err, ERR_INVALID, "'%.60s': only its last part may be $USER or $GROUP",
                       value->text);
    if (strlen(record->path) <= 1)
        return err_set(err, ERR_INVALID, "it must be a folder below /");
    return ERR_NONE;
}

static enum err_code read_other_paths(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    FileSystem *record = field;
    struct word_list list = {&record->other_paths, &record->n_other_paths, value_check_path};
    TRY(value_add_words(reader, value, list, err));
    if (record->n_other_paths > MOST_OTHER_PATHS)
        return err_set(err, ERR_TOO_BIG, "there are %zu, and the limit is %d",
                       record->n_other_paths, MOST_OTHER_PATHS);
    for (size_t i = 0; i < record->n_other_paths; i++) {
        record->other_paths[i] = pathname_tidy(reader->arena, "/", record->other_paths[i]);
        if (!record->other_paths[i][1])
            return err_set(err, ERR_INVALID, "it must be a folder below /");
    }
    return ERR_NONE;
}

enum err_code rules_place_path(struct reader *reader, const FileSystem *filesystem, char **path,
                               struct err *err)
{
    *path = pathname_tidy(reader->arena, filesystem->path, *path);
    if (!pathname_below(*path, filesystem->path))
        return err_set(err, ERR_INVALID, "'%.100s' is not under %.100s", *path, filesystem->path);
    return ERR_NONE;
}

static enum err_code read_folders(struct reader *reader, const struct value *value,
                                  FileSystem *record, char **folders, struct err *err)
{
    bool wanted = false;
    if (**folders)
        return err_set(err, ERR_INVALID, "the end of 'path' says this already");
    if (value_read_flag(reader, value, &wanted, err) == ERR_NONE) {
        *folders = wanted ? record->path : "";
        return ERR_NONE;
    }
    TRY(value_read_line(reader, value, folders, err));
    if (strchr(*folders, '$'))
        return err_set(err, ERR_INVALID, "give the folder that holds them, with no variable in it");
    return rules_place_path(reader, record, folders, err);
}

static enum err_code read_user_folders(struct reader *reader, const struct value *value,
                                       void *record, struct err *err)
{
    return read_folders(reader, value, record, &((FileSystem *)record)->user_folders, err);
}

static enum err_code read_group_folders(struct reader *reader, const struct value *value,
                                        void *field, struct err *err)
{
    FileSystem *record = field;
    TRY(read_folders(reader, value, record, &record->group_folders, err));
    if (*record->group_folders && strcmp(record->group_folders, record->user_folders) == 0)
        return err_set(err, ERR_INVALID,
                       "a user and a group may have the same name, so their folders need "
                       "different places");
    return ERR_NONE;
}

static enum err_code read_type(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_check_text(value, err));
    return filesystem_find_type(value->text, field, err);
}

static enum err_code read_variable(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    char **name = field;
    TRY(value_read_line(reader, value, name, err));
    *name += **name == '$';
    if (!**name || g_ascii_isdigit(**name) ||
        (*name)[strspn(*name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
        return err_set(err, ERR_INVALID, "'%.60s' cannot be the name of a variable", value->text);
    return ERR_NONE;
}

static enum err_code add_hosts(struct reader *reader, const struct strlist *names,
                               struct entry *entry, struct err *err)
{
    const struct site *site = reader->site;
    for (size_t i = 0; i < names->count; i++) {
        const struct site_node *host = site_find_host(site, names->items[i]);
        if (!host && strcasecmp(names->items[i], ALL_NODES) != 0)
            return err_set(err, ERR_INVALID,
                           "unknown node '%s': no entry under 'nodes' declares it",
                           names->items[i]);
        if (host && host->role == SITE_ROLE_LOGIN)
            bitmap_set(entry->logins, (size_t)(host - site->logins), true);
        else if (host)
            bitmap_set(entry->nodes, (size_t)(host - site->nodes), true);
        for (size_t n = 0; !host && n < site->node_count; n++)
            bitmap_set(entry->nodes, n, true);
    }
    return ERR_NONE;
}

/* If it names no login node, they all reach it. */
static enum err_code read_nodes(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    struct entry *entry = field;
    AUTO_STRLIST struct strlist names = {0};
    TRY(value_read_hosts(reader, value, &names, err));
    bitmap_clear(entry->nodes);
    g_autofree struct bitmap *every_login = entry->logins;
    entry->logins = bitmap_new(reader->site->login_count);
    TRY(add_hosts(reader, &names, entry, err));
    if (bitmap_is_empty(entry->logins))
        bitmap_assign(entry->logins, every_login);
    return ERR_NONE;
}

/* They reach it, whether or not `nodes` lists them. */
static enum err_code read_transfer_nodes(struct reader *reader, const struct value *value,
                                         void *field, struct err *err)
{
    struct entry *entry = field;
    AUTO_STRLIST struct strlist names = {0};
    TRY(value_read_hosts(reader, value, &names, err));
    if (strings_contain_any_case(names.items, names.count, ALL_NODES))
        return err_set(err, ERR_INVALID, "list them by name");
    for (size_t i = 0; i < names.count; i++) {
        const struct site_node *host = site_find_host(reader->site, names.items[i]);
        if (host && host->role == SITE_ROLE_LOGIN)
            return err_set(err, ERR_INVALID,
                           "%s is a login node, which runs nothing; give it cpus and memory, and "
                           "leave it out of every partition",
                           host->name);
    }
    entry->record.transfer_nodes = hostlist_text(reader->arena, names.items, names.count);
    return add_hosts(reader, &names, entry, err);
}

static enum err_code read_parallel_writes(UNUSED struct reader *reader, const struct value *value,
                                          void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    for (FileSystem__ParallelWrites rule = 0; *filesystem_parallel_writes_name(rule); rule++) {
        if (strcasecmp(value->text, filesystem_parallel_writes_name(rule)) == 0) {
            *(FileSystem__ParallelWrites *)field = rule;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is none of allow, warn and refuse", value->text);
}

static enum err_code read_globus(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    static const struct key keys[] = {
        {"endpoint", value_read_line, offsetof(GlobusEndpoint, id), .required = true},
        {"name", value_read_line, offsetof(GlobusEndpoint, name)},
        {"path", value_read_path, offsetof(GlobusEndpoint, path)},
    };
    static const struct key_table table = {"'globus'", keys, COUNT_OF(keys)};
    FileSystem *record = field;
    record->globus = wire_new(reader->arena, &globus_endpoint__descriptor);
    record->globus->path = record->path;
    if (value->kind == VALUE_TEXT)
        return value_read_line(reader, value, &record->globus->id, err);
    return reader_read_map(reader, &table, value, record->globus, err);
}

#define FIELD(name) offsetof(struct entry, name)

static const struct key keys[] = {
    {"name", value_read_name, FIELD(record.name), .required = true},
    {"path", read_path, FIELD(record), .required = true},
    {"type", read_type, FIELD(record.type)},
    {"other_paths", read_other_paths, FIELD(record)},
    {"mount_point", value_read_path, FIELD(record.mount_point)},
    {"check_period", value_read_period, FIELD(record.check_period_s), .usual = "30s"},
    {"check_timeout", value_read_period, FIELD(record.check_timeout_s), .usual = "10s"},
    {"size", value_read_bytes, FIELD(record.size_bytes)},
    {"description", value_read_line, FIELD(record.description)},
    {"nodes", read_nodes},
    {"transfer_nodes", read_transfer_nodes},
    {"variable", read_variable, FIELD(record.variable)},
    {"user_folders", read_user_folders, FIELD(record)},
    {"group_folders", read_group_folders, FIELD(record)},
    {"parallel_writes", read_parallel_writes, FIELD(record.parallel_writes)},
    {"write_instead", value_read_name, FIELD(record.write_instead)},
    {"purge", rules_read_purge, FIELD(record)},
    {"quota", rules_read_quota, FIELD(record)},
    {"backup", rules_read_backup, FIELD(record)},
    {"scan", rules_read_schedule, FIELD(record.scan)},
    {"globus", read_globus, FIELD(record)},
};

static char *name_hosts(struct arena *arena, const struct site_node *hosts,
                        const struct bitmap *set)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    BITMAP_FOR_EACH (n, set)
        g_ptr_array_add(names, (char *)hosts[n].name);
    return hostlist_text(arena, (char **)names->pdata, names->len);
}

static enum err_code check_distinct(struct reader *reader, const FileSystem *record, size_t line,
                                    struct err *err)
{
    for (size_t i = 0; i < reader->site->filesystem_count; i++) {
        const FileSystem *other = reader->site->filesystems[i].record;
        if (strcmp(other->path, record->path) == 0)
            return reader_fail(reader, line, err, ERR_INVALID, "%s and %s have the same path",
                               other->name, record->name);
        if (*record->variable && strcmp(other->variable, record->variable) == 0)
            return reader_fail(reader, line, err, ERR_INVALID, "%s and %s have the same variable",
                               other->name, record->name);
    }
    return ERR_NONE;
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *names,
                                struct err *err)
{
    static const struct key_table table = {"a file system", keys, COUNT_OF(keys)};
    struct site *site = reader->site;
    __attribute__((cleanup(free_entry))) struct entry entry = {
        FILE_SYSTEM__INIT, value_all_of(site->node_count), value_all_of(site->login_count)};
    FileSystem *record = &entry.record;
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(reader_declare(reader, names, "file system", record->name, map->line, err));
    TRY(check_distinct(reader, record, map->line, err));
    if (*record->write_instead && !value_find(map, "parallel_writes"))
        record->parallel_writes = FILE_SYSTEM__PARALLEL_WRITES__WARN;
    /* Nothing else applies a quota. */
    static const struct value daily = {.kind = VALUE_TEXT, .text = "daily 01:00"};
    if (record->n_quotas > 0 && !value_find(map, "scan"))
        TRY(rules_read_schedule(reader, &daily, &record->scan, err));
    record->nodes = name_hosts(reader->arena, site->nodes, entry.nodes);
    record->login_nodes = name_hosts(reader->arena, site->logins, entry.logins);
    record->everywhere = bitmap_count(entry.nodes) == site->node_count;
    struct site_filesystem filesystem = {arena_copy(reader->arena, record, sizeof *record),
                                         g_steal_pointer(&entry.nodes)};
    ARENA_PUSH(reader->arena, site->filesystems, site->filesystem_count, filesystem);
    return ERR_NONE;
}

static enum err_code check_alternative(struct reader *reader, const FileSystem *record, size_t line,
                                       struct err *err)
{
    if (!*record->write_instead)
        return ERR_NONE;
    size_t other = site_find_filesystem(reader->site, record->write_instead);
    if (other == SITE_NOT_FOUND)
        return reader_fail(reader, line, err, ERR_INVALID,
                           "write_instead: there is no file system '%s'", record->write_instead);
    if (reader->site->filesystems[other].record->parallel_writes)
        return reader_fail(reader, line, err, ERR_INVALID,
                           "write_instead: %s is not meant for parallel writes either",
                           record->write_instead);
    return ERR_NONE;
}

enum err_code section_read_filesystems(struct reader *reader, const struct value *value,
                                       UNUSED void *field, struct err *err)
{
    const struct site *site = reader->site;
    TRY(reader_check_count(value, FILESYSTEMS_MOST, err));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    TRY(reader_read_list(reader, value, read_entry, names, err));
    for (size_t i = 0; i < site->filesystem_count; i++)
        TRY(check_alternative(reader, site->filesystems[i].record, value->members[i].value->line,
                              err));
    return ERR_NONE;
}
