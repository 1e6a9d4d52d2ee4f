/* json.c - the results for programs. */
#include <jansson.h>

#include "sim/output.h"
#include "sim/printable.h"

static json_t *text(const char *bytes)
{
    AUTO_FREE char *valid = printable_copy(bytes);
    return json_string(valid);
}

static json_t *add_values(json_t *object, const struct group *group, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = group->values[i];
        json_object_set_new(object, figure_specs[i].key,
                            figure_specs[i].is_whole ? json_integer((json_int_t)value)
                                                     : json_real(value));
    }
    return object;
}

static json_t *describe_groups(const struct figures *figures, enum grouping grouping)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->group_counts[grouping]; i++) {
        const struct group *group = &figures->groups[grouping][i];
        json_t *object = json_pack("{ss}", grouping_specs[grouping].member_key, group->name);
        json_array_append_new(list, add_values(object, group, GROUP_FIGURES));
    }
    return list;
}

static json_t *describe_skips(const struct skips *skips)
{
    json_t *list = json_array();
    for (size_t i = 0; i < skips->count; i++) {
        const struct skip *skip = &skips->items[i];
        json_array_append_new(list, json_pack("{sssIss}", "cause", skip->cause, "count",
                                              (json_int_t)skip->count, "first", skip->first));
    }
    return list;
}

static json_t *describe(const struct results *results, size_t side)
{
    const struct figures *figures = &results->sides[side];
    const struct machine *machine = figures->replay->machine;
    const struct skips *skips = &figures->replay->skips;
    json_t *object = json_pack("{sososssI}", "trace", text(results->trace_name), "site",
                               machine->is_pool ? json_null() : text(machine->name), "policy",
                               machine_policy(machine), "cpus", (json_int_t)machine->cpus);
    add_values(object, &figures->whole, FIGURES);
    json_object_set_new(object, "skipped", json_integer((json_int_t)skips->total));
    json_object_set_new(object, "skipped_by_cause", describe_skips(skips));
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        json_object_set_new(object, grouping_specs[grouping].key,
                            describe_groups(figures, grouping));
    return object;
}

void output_json(FILE *out, const struct results *results)
{
    json_t *root = describe(results, 0);
    if (results->count > 1)
        root = json_pack("{soso}", "a", root, "b", describe(results, 1));
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(root);
}
