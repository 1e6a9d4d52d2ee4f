/* What nodes should run, and how they are rebooted. */
#include "site/sections.h"
#include "site/values.h"

struct entry {
    Baseline wanted;
    struct bitmap *nodes; /* NULL for all */
};

static void free_entry(struct entry *entry)
{
    free(entry->nodes);
}

/* What `later` leaves out stays as `earlier` has it. */
static const Baseline *overlay(struct arena *arena, const Baseline *earlier, const Baseline *later)
{
    Baseline *both = arena_copy(arena, later, sizeof *both);
    if (earlier && !both->n_kernel) {
        both->kernel = earlier->kernel;
        both->n_kernel = earlier->n_kernel;
    }
    if (earlier && !both->n_os) {
        both->os = earlier->os;
        both->n_os = earlier->n_os;
    }
    if (earlier && !both->n_agent) {
        both->agent = earlier->agent;
        both->n_agent = earlier->n_agent;
    }
    return both;
}

static enum err_code read_entry(struct reader *reader, const struct value *map, UNUSED void *field,
                                struct err *err)
{
    static const struct key keys[] = {
        {"nodes", value_read_node_set, offsetof(struct entry, nodes)},
        {"kernel", value_read_words, LIST_FIELD(struct entry, wanted.kernel, wanted.n_kernel),
         .check = value_check_printable},
        {"os", value_read_words, LIST_FIELD(struct entry, wanted.os, wanted.n_os),
         .check = value_check_printable},
        {"agent", value_read_words, LIST_FIELD(struct entry, wanted.agent, wanted.n_agent),
         .check = value_check_printable},
    };
    static const struct key_table table = {"a baseline", keys, COUNT_OF(keys)};
    __attribute__((cleanup(free_entry))) struct entry entry = {BASELINE__INIT};
    TRY(reader_read_map(reader, &table, map, &entry, err));
    if (!entry.nodes)
        entry.nodes = value_all_of(reader->site->node_count);
    g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL); /* by what it is laid over */
    BITMAP_FOR_EACH (n, entry.nodes) {
        const Baseline **baseline = &reader->site->nodes[n].baseline;
        if (!g_hash_table_contains(made, *baseline))
            g_hash_table_insert(made, (void *)*baseline,
                                (void *)overlay(reader->arena, *baseline, &entry.wanted));
        *baseline = g_hash_table_lookup(made, *baseline);
    }
    return ERR_NONE;
}

enum err_code section_read_baseline(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    if (value->kind == VALUE_LIST)
        return reader_read_list(reader, value, read_entry, field, err);
    return read_entry(reader, value, field, err);
}

enum err_code section_read_reboots(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    static const struct key keys[] = {
        {"at_once", value_read_number, offsetof(struct site_reboots, at_once)},
        {"timeout", value_read_time, offsetof(struct site_reboots, timeout_s), .usual = "30m"},
    };
    static const struct key_table table = {"'reboots'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, field, err);
}
