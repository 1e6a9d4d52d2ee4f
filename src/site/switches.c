/* The tree of switches, and the nodes that hang from it. */
#include "base/duration.h"
#include "base/text.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

struct switch_entry {
    const char *name;
    const char *parent; /* NULL for none */
    const char *network;
    size_t line;
};

static enum err_code find_switch(const struct site *site, const char *name, size_t *position,
                                 struct err *err)
{
    const struct declaration *found = g_hash_table_lookup(site->storage->switches, name);
    if (found) {
        *position = found->position;
        return ERR_NONE;
    }
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < site->switch_count; i++)
        spelling_offer(&spelling, site->switches[i].name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "there is no switch '%s'; did you mean '%s'?", name,
                       spelling.nearest);
    return err_set(err, ERR_INVALID, "there is no switch '%s'; declare it under 'switches'", name);
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *entries,
                                struct err *err)
{
    static const struct key keys[] = {
        {"name", value_read_name, offsetof(struct switch_entry, name), .required = true},
        {"parent", value_read_name, offsetof(struct switch_entry, parent)},
        {"network", value_read_text, offsetof(struct switch_entry, network)},
    };
    static const struct key_table table = {"a switch", keys, COUNT_OF(keys)};
    struct site *site = reader->site;
    struct switch_entry *entry = (struct switch_entry *)entries + site->switch_count;
    entry->line = map->line;
    TRY(reader_read_map(reader, &table, map, entry, err));
    TRY(reader_declare(reader, site->storage->switches, "switch", entry->name, map->line, err));
    struct site_switch added = {entry->name, SITE_NOT_FOUND, .network = entry->network};
    ARENA_PUSH(reader->arena, site->switches, site->switch_count, added);
    return ERR_NONE;
}

static bool is_above_itself(const struct site *site, size_t start)
{
    size_t at = site->switches[start].parent;
    for (size_t step = 0; step < site->switch_count && at != SITE_NOT_FOUND && at != start; step++)
        at = site->switches[at].parent;
    return at == start;
}

static enum err_code link_parent(struct site *site, size_t child, const char *name, struct err *err)
{
    TRY(find_switch(site, name, &site->switches[child].parent, err));
    if (is_above_itself(site, child))
        return err_set(err, ERR_INVALID, "the parent '%s' would put the switch '%s' above itself",
                       name, site->switches[child].name);
    size_t level = site->switches[child].level;
    for (size_t at = site->switches[child].parent; at != SITE_NOT_FOUND;
         at = site->switches[at].parent) {
        if (++level >= SITE_MOST_SWITCH_LEVELS)
            return err_set(err, ERR_TOO_BIG, "the switches pass the limit of %d levels",
                           SITE_MOST_SWITCH_LEVELS);
        site->switches[at].level = GREATER(site->switches[at].level, level);
        site->top_switch_level = GREATER(site->top_switch_level, level);
    }
    return ERR_NONE;
}

enum err_code section_read_switches(struct reader *reader, const struct value *value,
                                    UNUSED void *field, struct err *err)
{
    TRY(reader_check_count(value, SITE_MOST_SWITCHES, err));
    AUTO_FREE struct switch_entry *entries = xcalloc(value->count, sizeof *entries);
    TRY(reader_read_list(reader, value, read_entry, entries, err));
    for (size_t i = 0; i < reader->site->switch_count; i++) {
        if (entries[i].parent && link_parent(reader->site, i, entries[i].parent, err))
            return reader_blame(reader, entries[i].line, err);
    }
    return ERR_NONE;
}

enum err_code section_read_node_switch(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    const char *name = NULL;
    size_t *island = field;
    TRY(value_read_name(reader, value, &name, err));
    TRY(find_switch(reader->site, name, island, err));
    if (reader->site->switches[*island].level > 0)
        return err_set(err, ERR_INVALID,
                       "'%s' has switches under it; give these nodes one of their own, with "
                       "'parent: %s'",
                       name, name);
    return ERR_NONE;
}
