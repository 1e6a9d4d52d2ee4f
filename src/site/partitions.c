#include "model/job.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

struct partition_entry {
    struct site_partition partition;
    bool is_default;
};

#define FIELD(name) offsetof(struct partition_entry, name)

static const struct key partition_keys[] = {
    {"name", value_read_name, FIELD(partition.name), .required = true},
    {"nodes", value_read_node_set, FIELD(partition.nodes), .required = true},
    {"default", value_read_flag, FIELD(is_default)},
    {"default_time", value_read_time, FIELD(partition.default_time_s)},
    {"max_time", value_read_time_limit, FIELD(partition.max_time_s)},
    {"default_memory_per_cpu", value_read_size, FIELD(partition.default_memory_per_cpu_mib)},
    {"guest"},
};

static enum err_code check_times(struct reader *reader, const struct site_partition *partition,
                                 const struct value *map, struct err *err)
{
    if (partition->max_time_s == TIME_UNLIMITED ||
        partition->default_time_s <= partition->max_time_s)
        return ERR_NONE;
    const struct member *usual = value_find(map, "default_time");
    return reader_fail(reader, usual->key->line, err, ERR_INVALID,
                       "default_time (%.40s) is over max_time (%.40s)", usual->value->text,
                       value_find(map, "max_time")->value->text);
}

/* On success the site owns the entry's nodes. */
static enum err_code add_partition(struct reader *reader, struct partition_entry *entry,
                                   size_t line, struct err *err)
{
    struct site *site = reader->site;
    const char *name = entry->partition.name;
    TRY(reader_declare(reader, site->storage->partitions, "partition", name, line, err));
    if (entry->is_default && site->default_partition != SITE_NOT_FOUND)
        return reader_fail(reader, line, err, ERR_INVALID,
                           "only one partition can be the default, and both '%s' and '%s' are",
                           site->partitions[site->default_partition].name, name);
    if (entry->is_default)
        site->default_partition = site->partition_count;
    ARENA_PUSH(reader->arena, site->partitions, site->partition_count, entry->partition);
    entry->partition.nodes = NULL;
    return ERR_NONE;
}

static void free_entry(struct partition_entry *entry)
{
    free(entry->partition.nodes);
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *lone,
                                struct err *err)
{
    static const struct key_table table = {"a partition", partition_keys, COUNT_OF(partition_keys)};
    __attribute__((cleanup(free_entry))) struct partition_entry entry = {
        .partition.max_time_s = TIME_UNLIMITED,
        .is_default = *(bool *)lone,
    };
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(check_times(reader, &entry.partition, map, err));
    return add_partition(reader, &entry, map->line, err);
}

enum err_code section_read_partitions(struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    if (value->count > SITE_MOST_PARTITIONS)
        return err_set(err, ERR_TOO_BIG, "there are %zu, and the limit is %d", value->count,
                       SITE_MOST_PARTITIONS);
    bool lone = value->count == 1;
    return reader_read_list(reader, value, read_entry, &lone, err);
}

enum err_code section_add_main_partition(struct reader *reader, struct err *err)
{
    static const struct value all = {.kind = VALUE_TEXT, .text = ALL_NODES};
    __attribute__((cleanup(free_entry))) struct partition_entry entry = {
        .partition = {.name = "main", .max_time_s = TIME_UNLIMITED},
        .is_default = true,
    };
    TRY(value_read_node_set(reader, &all, &entry.partition.nodes, err));
    return add_partition(reader, &entry, 1, err);
}
