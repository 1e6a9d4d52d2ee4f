/* partitions.c - the site file's `partitions`, and those that it implies. */
#include "model/job.h"
#include "model/limits.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

struct partition_entry {
    struct site_partition partition;
    struct site_condo condo; /* if it is a condo's */
};

/* A row's tag. A condo has every other key of a partition. */
enum {
    NOT_OF_CONDOS = 1
};

#define FIELD(name) offsetof(struct partition_entry, name)

static const struct key partition_keys[] = {
    {"name", value_read_name, FIELD(partition.name), .required = true},
    {"nodes", value_read_node_set, FIELD(partition.nodes), .required = true},
    {"default", value_read_flag, FIELD(partition.is_default)},
    {"default_time", value_read_time, FIELD(partition.default_time_s)},
    {"min_time", value_read_time, FIELD(partition.min_time_s)},
    {"max_time", value_read_time_limit, FIELD(partition.max_time_s)},
    {"default_memory_per_cpu", value_read_size, FIELD(partition.default_memory_per_cpu_mib)},
    {"min_nodes", value_read_number, FIELD(partition.min_nodes)},
    {"max_nodes", value_read_number, FIELD(partition.max_nodes)},
    {"priority", value_read_within, FIELD(partition.priority), .most = UINT16_MAX},
    {"whole_nodes", value_read_flag, FIELD(partition.whole_nodes)},
    {"submitters", section_read_submitters, FIELD(partition.submitters), .tag = NOT_OF_CONDOS},
    {"limits", section_read_job_limits,
     LIST_FIELD(struct partition_entry, partition.limits.items, partition.limits.count)},
    {"guest", value_read_flag, FIELD(partition.is_guest), .tag = NOT_OF_CONDOS},
};

static enum err_code check_bounds(struct reader *reader, const struct site_partition *partition,
                                  const struct value *map, struct err *err)
{
    const struct {
        const char *lower_key;
        int64_t lower;
        const char *upper_key;
        int64_t upper; /* not above 0 if there is none */
    } pairs[] = {
        {"default_time", partition->default_time_s, "max_time", partition->max_time_s},
        {"min_time", partition->min_time_s, "max_time", partition->max_time_s},
        {"min_time", partition->min_time_s, "default_time", partition->default_time_s},
        {"min_nodes", partition->min_nodes, "max_nodes", partition->max_nodes},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i].upper <= 0 || pairs[i].lower <= pairs[i].upper)
            continue;
        const struct member *lower = value_find(map, pairs[i].lower_key);
        return reader_fail(reader, lower->key->line, err, ERR_INVALID,
                           "%s (%.40s) is over %s (%.40s)", pairs[i].lower_key, lower->value->text,
                           pairs[i].upper_key, value_find(map, pairs[i].upper_key)->value->text);
    }
    if (partition->min_nodes > bitmap_count(partition->nodes))
        return reader_fail(reader, value_find(map, "min_nodes")->key->line, err, ERR_INVALID,
                           "min_nodes is %u, and the partition has only %zu", partition->min_nodes,
                           bitmap_count(partition->nodes));
    return ERR_NONE;
}

static size_t count_defaults(const struct site *site)
{
    size_t count = 0;
    for (size_t i = 0; i < site->partition_count; i++)
        count += site->partitions[i].is_default;
    return count;
}

/* On success the site owns the entry's nodes. */
static enum err_code add_partition(struct reader *reader, struct partition_entry *entry,
                                   size_t line, struct err *err)
{
    struct site *site = reader->site;
    const char *name = entry->partition.name;
    TRY(reader_declare(reader, site->storage->partitions, "partition", name, line, err));
    if (entry->partition.is_default && count_defaults(site) == LIMIT_PARTITIONS_LISTED)
        return reader_fail(reader, line, err, ERR_TOO_BIG, "at most %d partitions can be defaults",
                           LIMIT_PARTITIONS_LISTED);
    if (entry->partition.is_default && site->default_partition == SITE_NOT_FOUND)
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
        .partition.priority = 1,
        .partition.is_default = *(bool *)lone,
    };
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(check_bounds(reader, &entry.partition, map, err));
    return add_partition(reader, &entry, map->line, err);
}

enum err_code section_read_partitions(struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    TRY(reader_check_count(value, SITE_MOST_PARTITIONS, err));
    bool lone = value->count == 1;
    return reader_read_list(reader, value, read_entry, &lone, err);
}

enum err_code section_read_condo_partition(struct reader *reader, const struct value *map,
                                           const struct key_table *own, struct site_condo *condo,
                                           struct err *err)
{
    AUTO_FREE struct key *keys = xcalloc(COUNT_OF(partition_keys) + own->count, sizeof *keys);
    struct key_table table = {own->subject, keys};
    for (size_t i = 0; i < COUNT_OF(partition_keys); i++)
        if (partition_keys[i].tag != NOT_OF_CONDOS)
            keys[table.count++] = partition_keys[i];
    for (size_t i = 0; i < own->count; i++) {
        keys[table.count] = own->keys[i];
        keys[table.count++].field += FIELD(condo);
    }
    __attribute__((cleanup(free_entry))) struct partition_entry entry = {
        .partition = {.max_time_s = TIME_UNLIMITED, .priority = 1, .condo = condo},
        .condo = *condo,
    };
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(check_bounds(reader, &entry.partition, map, err));
    *condo = entry.condo;
    condo->name = entry.partition.name;
    condo->nodes = entry.partition.nodes;
    if (site_find_partition(reader->site, condo->name) != SITE_NOT_FOUND &&
        !site_find_condo(reader->site, condo->name))
        return reader_fail(reader, map->line, err, ERR_INVALID,
                           "a condo gets a partition of its own name, and there is a partition "
                           "'%s' already",
                           condo->name);
    return add_partition(reader, &entry, map->line, err);
}

enum err_code section_add_main_partition(struct reader *reader, struct err *err)
{
    __attribute__((cleanup(free_entry))) struct partition_entry entry = {
        .partition = {.name = "main",
                      .nodes = value_all_of(reader->site->node_count),
                      .max_time_s = TIME_UNLIMITED,
                      .priority = 1,
                      .is_default = true},
    };
    return add_partition(reader, &entry, 1, err);
}
