/* Condos: nodes that a group owns, and the terms on which others may use them. */
#include "base/signal_name.h"
#include "model/preemption.h"
#include "site/limits.h"
#include "site/sections.h"
#include "site/values.h"

enum err_code section_read_preempt_mode(UNUSED struct reader *reader, const struct value *value,
                                        void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return preempt_mode_parse(value->text, field, err);
}

enum err_code section_read_warning_signal(UNUSED struct reader *reader, const struct value *value,
                                          void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(signal_parse(value->text, field, err));
    return signal_check_warning(*(uint32_t *)field, err);
}

static enum err_code claim_nodes(struct reader *reader, struct site_condo *condo,
                                 const struct value *map, struct err *err)
{
    struct site *site = reader->site;
    BITMAP_FOR_EACH (node, condo->nodes) {
        if (site->nodes[node].condo)
            return reader_fail(reader, value_find(map, "nodes")->key->line, err, ERR_INVALID,
                               "the node '%s' is in two condos, '%s' and '%s'",
                               site->nodes[node].name, site->nodes[node].condo->name, condo->name);
        site->nodes[node].condo = condo;
        condo->cpus += site->nodes[node].cpus;
        bitmap_set(site->condo_nodes, node, true);
    }
    return ERR_NONE;
}

static enum err_code read_condo(struct reader *reader, const struct value *map, UNUSED void *field,
                                struct err *err)
{
    static const struct key keys[] = {
        {"users", value_read_words, LIST_FIELD(struct site_condo, owners.users, owners.user_count),
         NAMES_OF_PEOPLE},
        {"groups", value_read_words,
         LIST_FIELD(struct site_condo, owners.groups, owners.group_count), NAMES_OF_PEOPLE},
        {"managers", section_read_people, offsetof(struct site_condo, managers)},
        {"preempt", section_read_preempt_mode, offsetof(struct site_condo, rule.mode)},
        {"min_run", value_read_pause, offsetof(struct site_condo, rule.min_run_s)},
        {"grace", value_read_pause, offsetof(struct site_condo, rule.grace_s)},
        {"signal", section_read_warning_signal, offsetof(struct site_condo, rule.signal)},
    };
    static const struct key_table table = {"a condo", keys, COUNT_OF(keys)};
    struct site *site = reader->site;
    struct site_condo *condo = &site->condos[site->condo_count];
    *condo = (struct site_condo){.rule = PREEMPT_RULE__INIT};
    TRY(section_read_condo_partition(reader, map, &table, condo, err));
    if (condo->owners.user_count + condo->owners.group_count == 0)
        return reader_fail(reader, map->line, err, ERR_INVALID,
                           "the condo '%s' has no owners: give it 'users' or 'groups'",
                           condo->name);
    site->condo_count++;
    return claim_nodes(reader, condo, map, err);
}

enum err_code section_read_condos(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    struct site *site = reader->site;
    if (!site->partition_count)
        TRY(section_add_main_partition(reader, err));
    if (value->count > SITE_MOST_PARTITIONS - site->partition_count)
        return err_set(err, ERR_TOO_BIG, "there are %zu, and the limit is %d with the partitions",
                       value->count, SITE_MOST_PARTITIONS);
    if (value->count) {
        site->condos = xcalloc(value->count, sizeof *site->condos);
        site->condo_nodes = bitmap_new(site->node_count);
    }
    return reader_read_list(reader, value, read_condo, field, err);
}
