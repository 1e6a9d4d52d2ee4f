/* nodes.c - `drover nodes`. */
#include <string.h>

#include "base/hostlist.h"
#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/load.h"
#include "cli/report.h"

struct settings {
    bool help;
    bool each;
    const char *partition;
    enum sheet_format format;
};

static const struct option_spec options[] = {
    {"each", 'e', NULL, option_set_flag, offsetof(struct settings, each), "a row for each node"},
    {"partition", 'p', "NAME", option_set_text, offsetof(struct settings, partition),
     "only the nodes of this partition"},
    SHEET_OPTIONS(struct settings),
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "nodes",
    "[NODES]...",
    "Lists the nodes, with what each has and how much is in use. In the table, nodes that are\n"
    "alike share a row, and what is used is their sum.",
    &table,
    .most_operands = SIZE_MAX,
};

struct entry {
    const NodeInfo *node;
    bool chosen;
    const char *partitions;
    const char *gpu_types;
    const char *features;
    const char *likeness; /* the same for nodes that may share a row */
};

static const char *join_distinct(struct arena *arena, char *const *words, size_t count)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < count; i++)
        if (*words[i] && !strings_contain(words, i, words[i]))
            buf_printf(&text, "%s%s", text.len ? "," : "", words[i]);
    return arena_strdup(arena, buf_text(&text));
}

static void describe(struct entry *entry, struct arena *arena)
{
    const NodeInfo *node = entry->node;
    entry->gpu_types = join_distinct(arena, node->gpu_types, node->n_gpu_types);
    entry->features = join_distinct(arena, node->features, node->n_features);
    entry->likeness =
        arena_printf(arena, "%s %u %llu %zu %s %s %d %s", entry->partitions, node->cpus,
                     (unsigned long long)node->memory_mib, node->n_gpu_types, entry->gpu_types,
                     entry->features, node_condition(node), node->status->reason);
}

static enum err_code add_partitions(struct entry *entries, const ClusterInfo *cluster,
                                    const char *wanted, struct arena *arena, struct err *err)
{
    bool found = !wanted;
    for (size_t i = 0; i < cluster->n_partitions; i++) {
        const PartitionInfo *partition = cluster->partitions[i];
        bool is_wanted = wanted && strcmp(partition->name, wanted) == 0;
        found |= is_wanted;
        for (size_t n = 0; n < partition->n_nodes; n++) {
            struct entry *entry = &entries[partition->nodes[n]];
            entry->chosen |= is_wanted;
            entry->partitions = *entry->partitions ? arena_printf(arena, "%s,%s", entry->partitions,
                                                                  partition->name)
                                                   : partition->name;
        }
    }
    return found ? ERR_NONE : err_set(err, ERR_INVALID, "there is no partition '%.80s'", wanted);
}

static int compare_names(const void *left, const void *right)
{
    return hostlist_compare(((const struct entry *)left)->node->status->name,
                            ((const struct entry *)right)->node->status->name);
}

static int compare_to_name(const void *name, const void *entry)
{
    return hostlist_compare(name, ((const struct entry *)entry)->node->status->name);
}

static int compare_likeness(const void *left, const void *right)
{
    int order =
        strcmp(((const struct entry *)left)->likeness, ((const struct entry *)right)->likeness);
    return order ? order : compare_names(left, right);
}

/* The entries are in order of name. */
static enum err_code keep_named(struct entry *entries, size_t count, struct operands operands,
                                struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < operands.count; i++)
        TRY(hostlist_expand(operands.words[i], &names, err));
    AUTO_FREE bool *named = xcalloc(count, sizeof *named);
    for (size_t i = 0; i < names.count; i++) {
        struct entry *entry =
            bsearch(names.items[i], entries, count, sizeof *entry, compare_to_name);
        if (!entry)
            return err_set(err, ERR_INVALID, "there is no node '%.80s'", names.items[i]);
        named[entry - entries] = true;
    }
    for (size_t i = 0; i < count; i++)
        entries[i].chosen &= named[i];
    return ERR_NONE;
}

/* Of nodes that are alike. */
struct row {
    const struct entry *first;
    const NodeInfo *node; /* the first's */
    size_t count;
    const char *names;
    struct load load;
};

static void add_condition(struct sheet *sheet, enum node_condition condition)
{
    sheet_text(sheet, node_condition_word(condition));
    sheet_tone(sheet, node_condition_tone(condition));
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_names, sheet_text(sheet, row->names))
CELL(add_count, sheet_count(sheet, (int64_t)row->count))
CELL(add_state, add_condition(sheet, node_condition(row->node)))
CELL(add_cpus, sheet_count(sheet, row->node->cpus))
CELL(add_used_cpus, sheet_count(sheet, (int64_t)row->load.cpus.used))
CELL(add_memory, sheet_bytes(sheet, row->node->memory_mib << 20))
CELL(add_used_memory, sheet_bytes(sheet, row->load.memory_bytes.used))
CELL(add_gpus, sheet_count(sheet, (int64_t)row->node->n_gpu_types))
CELL(add_used_gpus, sheet_count(sheet, (int64_t)row->load.gpus.used))
CELL(add_gpu_types, sheet_text(sheet, row->first->gpu_types))
CELL(add_partition_names, sheet_text(sheet, row->first->partitions))
CELL(add_features, sheet_text(sheet, row->first->features))
CELL(add_reason, sheet_text(sheet, row->node->status->reason))

static const struct sheet_column columns[] = {
    {"nodes", "NODES", add_names},
    {"count", "COUNT", add_count},
    {"state", "STATE", add_state},
    {"cpus", "CPUS EACH", add_cpus},
    {"used_cpus", "USED", add_used_cpus},
    {"memory_bytes", "MEMORY EACH", add_memory},
    {"used_memory_bytes", "USED", add_used_memory},
    {"gpus", "GPUS EACH", add_gpus},
    {"used_gpus", "USED", add_used_gpus},
    {"gpu_types", "TYPE", add_gpu_types},
    {"partitions", "PARTITIONS", add_partition_names},
    {"features", "FEATURES", add_features},
    {"reason", "REASON", add_reason},
};

static void add_row(struct sheet *sheet, const struct entry *entries, size_t count)
{
    struct row row = {entries, entries->node, count};
    AUTO_FREE char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        load_add(&row.load, entries[i].node);
        names[i] = entries[i].node->status->name;
    }
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names, count);
    row.names = buf_text(&list);
    sheet_add_row(sheet, &row);
}

static void print(struct entry *entries, size_t count, const struct settings *settings)
{
    bool folds = !settings->each && settings->format == SHEET_TABLE;
    if (folds)
        qsort(entries, count, sizeof *entries, compare_likeness);
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "No nodes.";
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (folds && end < count && strcmp(entries[first].likeness, entries[end].likeness) == 0)
            end++;
        add_row(&sheet, &entries[first], end - first);
    }
    sheet_print(&sheet, settings->format, stdout);
}

static enum err_code list(const struct settings *settings, struct operands operands,
                          struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(&arena, &cluster, err));
    struct entry *entries = arena_alloc(&arena, cluster->n_nodes * sizeof *entries);
    for (size_t i = 0; i < cluster->n_nodes; i++)
        entries[i] = (struct entry){cluster->nodes[i], !settings->partition, ""};
    TRY(add_partitions(entries, cluster, settings->partition, &arena, err));
    qsort(entries, cluster->n_nodes, sizeof *entries, compare_names);
    if (operands.count > 0)
        TRY(keep_named(entries, cluster->n_nodes, operands, err));
    size_t count = 0;
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        if (entries[i].chosen) {
            entries[count] = entries[i];
            describe(&entries[count++], &arena);
        }
    }
    print(entries, count, settings);
    return ERR_NONE;
}

int drover_nodes_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    struct err err;
    int status = 0;
    if (subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        return status;
    return report_status(list(&settings, operands, &err), &err);
}
