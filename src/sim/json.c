/* json.c - the results for programs. */
#include <jansson.h>

#include "joblog/printable.h"
#include "sim/output.h"

static json_t *text(const char *bytes)
{
    AUTO_FREE char *valid = printable_copy(bytes);
    return json_string(valid);
}

static json_t *add_values(json_t *object, const struct figure_spec *specs, const double *values,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        json_object_set_new(object, specs[i].key,
                            specs[i].is_whole ? json_integer((json_int_t)value) : json_real(value));
    }
    return object;
}

static json_t *describe_groups(const struct figures *figures, enum grouping grouping)
{
    json_t *list = json_array();
    for (size_t i = 0; i < figures->group_counts[grouping]; i++) {
        const struct group *group = &figures->groups[grouping][i];
        json_t *object = json_pack("{ss}", grouping_specs[grouping].member_key, group->name);
        json_array_append_new(list, add_values(object, figure_specs, group->values, GROUP_FIGURES));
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

static void add_sharing(json_t *object, const struct sharing *sharing, const struct site *site)
{
    json_t *ways = json_object();
    for (enum way way = 0; way < WAYS; way++) {
        json_t *one = add_values(json_object(), figure_specs, sharing->ways[way].whole, FIGURES);
        add_values(one, condo_figure_specs, sharing->ways[way].of_condos, CONDO_FIGURES);
        json_object_set_new(ways, way_specs[way].key, one);
    }
    json_object_set_new(object, "sharing", ways);
    json_t *list = json_array();
    for (size_t i = 0; i < sharing->condo_count; i++)
        json_array_append_new(list,
                              add_values(json_pack("{ss}", "condo", site->condos[i].name),
                                         condo_figure_specs, sharing->by_condo[i], CONDO_FIGURES));
    json_object_set_new(object, "by_condo", list);
}

static json_t *describe(const struct results *results, size_t side)
{
    const struct figures *figures = &results->sides[side];
    const struct machine *machine = figures->replay->machine;
    const struct skips *skips = &figures->replay->skips;
    json_t *object = json_pack("{sososssI}", "trace", text(results->trace_name), "site",
                               machine->is_pool ? json_null() : text(machine->name), "policy",
                               machine_policy(machine), "cpus", (json_int_t)machine->cpus);
    add_values(object, figure_specs, figures->whole.values, FIGURES);
    json_object_set_new(object, "skipped", json_integer((json_int_t)skips->total));
    json_object_set_new(object, "skipped_by_cause", describe_skips(skips));
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        json_object_set_new(object, grouping_specs[grouping].key,
                            describe_groups(figures, grouping));
    if (results->sharings[side].condo_count > 0)
        add_sharing(object, &results->sharings[side], machine->site);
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
