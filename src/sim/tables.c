#include "sim/tables.h"

#include <inttypes.h>

#include "joblog/printable.h"

static const char *letter_of(size_t side)
{
    return side == 0 ? "A" : "B";
}

static void add(struct table *table, struct arena *arena, const char *cell)
{
    ARENA_PUSH(arena, table->cells, table->cell_count, cell);
}

static void add_number(struct table *table, struct arena *arena, enum unit unit, double value)
{
    AUTO_BUF struct buf text = {0};
    figures_format(&text, unit, value);
    add(table, arena, arena_strdup(arena, buf_text(&text)));
}

static void add_value(struct table *table, struct arena *arena, const double *values,
                      enum figure figure)
{
    if (values[FIGURE_JOBS] == 0 && figure != FIGURE_JOBS)
        add(table, arena, "-");
    else
        add_number(table, arena, figure_specs[figure].unit, values[figure]);
}

struct table table_of_whole(const struct results *results, struct arena *arena)
{
    bool compares = results->count > 1;
    struct table table = {"Overall"};
    add(&table, arena, "Measure");
    for (size_t side = 0; side < results->count; side++)
        add(&table, arena, compares ? letter_of(side) : "Value");
    if (compares)
        add(&table, arena, "Change");
    table.columns = table.cell_count;

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        add(&table, arena, figure_specs[figure].title);
        for (size_t side = 0; side < results->count; side++)
            add_value(&table, arena, results->sides[side].whole.values, figure);
        if (!compares)
            continue;
        AUTO_BUF struct buf change = {0};
        figures_format_change(&change, results->sides[0].whole.values[figure],
                              results->sides[1].whole.values[figure]);
        add(&table, arena, arena_strdup(arena, buf_text(&change)));
    }
    return table;
}

struct table table_of_groups(const struct results *results, enum grouping grouping,
                             size_t most_rows, struct arena *arena)
{
    struct table table = {grouping_specs[grouping].title};
    add(&table, arena, grouping_specs[grouping].heading);
    for (enum figure figure = 0; figure < GROUP_FIGURES; figure++) {
        const char *heading = figure_specs[figure].heading;
        add(&table, arena, results->count > 1 ? arena_printf(arena, "%s A", heading) : heading);
        if (results->count > 1)
            add(&table, arena, "B");
    }
    table.columns = table.cell_count;

    size_t rows = results->sides[0].group_counts[grouping];
    for (size_t row = 0; row < LESSER(rows, most_rows); row++) {
        add(&table, arena, results->sides[0].groups[grouping][row].name);
        for (enum figure figure = 0; figure < GROUP_FIGURES; figure++)
            for (size_t side = 0; side < results->count; side++)
                add_value(&table, arena, results->sides[side].groups[grouping][row].values, figure);
    }
    if (rows > most_rows)
        table.note = arena_printf(arena, "These are the busiest %zu of %zu; --json gives them all.",
                                  most_rows, rows);
    return table;
}

static const char *title_for(const struct results *results, size_t side, const char *title,
                             struct arena *arena)
{
    return results->count > 1 ? arena_printf(arena, "%s in %s", title, letter_of(side)) : title;
}

static const char *remark_on(const struct sharing *sharing, struct arena *arena)
{
    const struct way_figures *ways = sharing->ways;
    if (ways[WAY_SHARED].of_condos[CONDO_FIGURE_USED] == 0)
        return "No job ran as an owner's. --deal makes the log's people the condos' owners.";
    double baseline = ways[WAY_NODE_ORDER].of_condos[CONDO_FIGURE_LOST];
    if (baseline == 0)
        return NULL;
    return arena_printf(arena, "Guests lose %.0f%% of the work that they would in node order.",
                        100 * ways[WAY_SHARED].of_condos[CONDO_FIGURE_LOST] / baseline);
}

struct table table_of_sharing(const struct results *results, size_t side, struct arena *arena)
{
    const struct sharing *sharing = &results->sharings[side];
    struct table table = {title_for(results, side, "Sharing", arena), 1 + WAYS};
    if (sharing->condo_count == 0)
        return table;
    add(&table, arena, "Measure");
    for (enum way way = 0; way < WAYS; way++)
        add(&table, arena, way_specs[way].heading);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        add(&table, arena, figure_specs[figure].title);
        for (enum way way = 0; way < WAYS; way++)
            add_value(&table, arena, sharing->ways[way].whole, figure);
    }
    for (size_t i = 0; i < CONDO_FIGURES; i++) {
        add(&table, arena, condo_figure_specs[i].title);
        for (enum way way = 0; way < WAYS; way++)
            add_number(&table, arena, condo_figure_specs[i].unit, sharing->ways[way].of_condos[i]);
    }
    table.note = remark_on(sharing, arena);
    return table;
}

struct table table_of_condos(const struct results *results, size_t side, struct arena *arena)
{
    const struct sharing *sharing = &results->sharings[side];
    struct table table = {title_for(results, side, "By condo", arena), 1 + CONDO_FIGURES,
                          .note = "Amounts are CPU-hours."};
    if (sharing->condo_count == 0)
        return table;
    add(&table, arena, "Condo");
    for (size_t i = 0; i < CONDO_FIGURES; i++)
        add(&table, arena, condo_figure_specs[i].heading);
    for (size_t condo = 0; condo < sharing->condo_count; condo++) {
        add(&table, arena, results->sides[side].replay->machine->site->condos[condo].name);
        for (size_t i = 0; i < CONDO_FIGURES; i++)
            add_number(&table, arena, condo_figure_specs[i].unit, sharing->by_condo[condo][i]);
    }
    return table;
}

struct table table_of_skips(const struct results *results, size_t side, struct arena *arena)
{
    const struct skips *skips = &results->sides[side].replay->skips;
    struct table table = {
        title_for(results, side, "Skipped", arena),
        .columns = 3,
        .prose_column = 2,
    };
    if (skips->total == 0)
        return table;
    add(&table, arena, "Cause");
    add(&table, arena, "Records");
    add(&table, arena, "The first");
    for (size_t i = 0; i < skips->count; i++) {
        add(&table, arena, skips->items[i].cause);
        add(&table, arena, arena_printf(arena, "%zu", skips->items[i].count));
        add(&table, arena, skips->items[i].first);
    }
    return table;
}

const char *table_describe_side(const struct results *results, size_t side, struct arena *arena)
{
    const struct machine *machine = results->sides[side].replay->machine;
    AUTO_FREE char *name = printable_copy(machine->name);
    return arena_printf(arena, "%s: %s, %" PRId64 " CPUs, policy %s",
                        results->count > 1 ? letter_of(side) : "Machine", name, machine->cpus,
                        machine_policy(machine));
}
