/* The parallel environments of a site. */
#include "base/number.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

static enum err_code read_rule(UNUSED struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    static const char *const names[] = {
        [ALLOCATION_RULE__FILL_UP] = "fill_up",
        [ALLOCATION_RULE__ONE_NODE] = "pe_slots",
        [ALLOCATION_RULE__ROUND_ROBIN] = "round_robin",
    };
    struct site_environment *environment = field;
    TRY(value_check_text(value, err));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(value->text + (*value->text == '$'), names[i]) == 0) {
            environment->rule = (AllocationRule)i;
            return ERR_NONE;
        }
    }
    int64_t slots = 0;
    if (number_parse(value->text, 1, SITE_MOST_CPUS, &slots, err))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not $pe_slots, $fill_up, $round_robin or a number of slots for "
                       "each node, from 1 to %d",
                       value->text, SITE_MOST_CPUS);
    environment->rule = ALLOCATION_RULE__FIXED_PER_NODE;
    environment->slots_per_node = (uint32_t)slots;
    return ERR_NONE;
}

static const struct key environment_keys[] = {
    {"name", value_read_name, offsetof(struct site_environment, name), .required = true},
    {"nodes", value_read_node_set, offsetof(struct site_environment, nodes)},
    {"allocation_rule", read_rule},
};

static void free_nodes(struct site_environment *environment)
{
    free(environment->nodes);
}

/* On success the site owns its nodes. */
static enum err_code add(struct reader *reader, struct site_environment *environment,
                         struct err *err)
{
    struct site *site = reader->site;
    if (!environment->nodes)
        environment->nodes = value_all_of(site->node_count);
    uint32_t most_cpus = 0;
    BITMAP_FOR_EACH (node, environment->nodes)
        most_cpus = GREATER(most_cpus, site->nodes[node].cpus);
    if (environment->slots_per_node > most_cpus)
        return err_set(err, ERR_INVALID, "%s puts %u slots on each node, and its largest has %u",
                       environment->name, environment->slots_per_node, most_cpus);
    ARENA_PUSH(reader->arena, site->environments, site->environment_count, *environment);
    environment->nodes = NULL;
    return ERR_NONE;
}

static enum err_code read_entry(struct reader *reader, const struct value *map, void *names,
                                struct err *err)
{
    static const struct key_table table = {"a parallel environment", environment_keys,
                                           COUNT_OF(environment_keys)};
    __attribute__((cleanup(free_nodes))) struct site_environment environment = {0};
    TRY(reader_read_map(reader, &table, map, &environment, err));
    TRY(reader_declare(reader, names, "parallel environment", environment.name, map->line, err));
    if (add(reader, &environment, err) == ERR_NONE)
        return ERR_NONE;
    return reader_blame(reader, map->line, err);
}

enum err_code section_read_environments(struct reader *reader, const struct value *value,
                                        UNUSED void *field, struct err *err)
{
    TRY(reader_check_count(value, SITE_MOST_ENVIRONMENTS, err));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_entry, names, err);
}

enum err_code section_imply_environments(struct reader *reader, struct err *err)
{
    reader->site->environments_implied = true;
    TRY(add(reader, &(struct site_environment){"smp", .rule = ALLOCATION_RULE__ONE_NODE}, err));
    return add(reader, &(struct site_environment){"mpi", .rule = ALLOCATION_RULE__FILL_UP}, err);
}
