/* html.c - the results as one page, which needs no script and no other file. */
#include <math.h>

#include "joblog/printable.h"
#include "sim/plot.h"
#include "sim/tables.h"

enum {
    POINTS = 100,
    MOST_BARS = 18,
    MOST_ROWS = 100,
};

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1f2933;--soft:#5f6b78;--rule:#dde2e7;--paper:#fff;"
    "--s0:#d9822b;--s1:#1f6fb2}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e8ec;--soft:#9aa5b1;--rule:#38414a;"
    "--paper:#181c20;--s0:#f0a04b;--s1:#5aa9ec}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1100px;margin:0 auto;padding:24px}\n"
    "h1{font-size:24px;margin:0 0 8px}h1,.side{overflow-wrap:anywhere}\n"
    "h2{font-size:18px;margin:36px 0 12px}p{color:var(--soft);margin:8px 0}\n"
    ".side{color:var(--ink);margin:2px 0}\n"
    ".side i{display:inline-block;width:12px;height:12px;margin-right:8px;background:var(--c)}\n"
    ".s0{--c:var(--s0)}.s1{--c:var(--s1)}\n"
    ".plots{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),1fr));"
    "gap:20px 32px;margin:16px 0}\n"
    "figure{margin:0;max-width:600px}figcaption{font-weight:600;font-size:14px}\n"
    "svg{width:100%}text{font-size:11px;fill:var(--soft)}text.value{font-size:9.5px}\n"
    ".rule{stroke:var(--rule)}rect{fill:var(--c)}\n"
    "polyline{fill:none;stroke:var(--c);stroke-width:1.6;stroke-linejoin:round}\n"
    ".table{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}"
    "\n"
    "th,td{padding:4px 9px;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "th{color:var(--soft);font-weight:600}.prose{text-align:left;white-space:normal}\n";

static void write_element(FILE *out, const char *tag, const char *attributes, const char *text)
{
    fprintf(out, "<%s%s>", tag, attributes);
    plot_write_escaped(out, text);
    fprintf(out, "</%s>", tag);
}

static void write_table(FILE *out, struct table table)
{
    fputs("\n<div class=\"table\"><table>\n", out);
    for (size_t start = 0; start < table.cell_count; start += table.columns) {
        fputs("<tr>", out);
        for (size_t column = 0; column < table.columns; column++)
            write_element(out, start ? "td" : "th",
                          column == 0 || column == table.prose_column ? " class=\"prose\"" : "",
                          table.cells[start + column]);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    if (table.note)
        write_element(out, "p", "", table.note);
}

/* The mean, in each of POINTS equal periods, of a sum of weights that come and go. */
struct timeline {
    int64_t origin_s;
    double period_s;
    double means[POINTS];
};

static void timeline_add(struct timeline *line, int64_t from_s, int64_t to_s, double weight)
{
    double from = (double)(from_s - line->origin_s) / line->period_s;
    double to = (double)(to_s - line->origin_s) / line->period_s;
    for (int i = (int)from; i < POINTS && i < to; i++)
        line->means[i] += weight * (fmin(to, i + 1) - fmax(from, i));
}

static void follow(const struct replay *replay, struct timeline *busy, struct timeline *waiting)
{
    for (size_t i = 0; i < replay->trace->count; i++) {
        const struct fate *fate = &replay->fates[i];
        if (!fate->ran)
            continue;
        timeline_add(busy, fate->start_s, fate->end_s, fate->cpus / (double)replay->machine->cpus);
        timeline_add(waiting, replay->trace->jobs[i].submit_s, fate->start_s, 1);
    }
}

static void plot_over_time(FILE *out, const struct results *results)
{
    int64_t origin_s = results->sides[0].replay->trace->jobs[0].submit_s;
    double extent_s = 1;
    for (size_t side = 0; side < results->count; side++) {
        const struct figures *figures = &results->sides[side];
        extent_s = fmax(extent_s, (double)(figures->first_submit_s - origin_s) +
                                      figures->whole.values[FIGURE_SPAN]);
    }
    struct timeline busy[MOST_SIDES];
    struct timeline waiting[MOST_SIDES];
    struct plot use = {"CPUs in use, over time", UNIT_FRACTION, {0}, results->count, POINTS};
    struct plot queue = {"Jobs waiting, over time", UNIT_COUNT, {0}, results->count, POINTS};
    for (size_t side = 0; side < results->count; side++) {
        busy[side] = waiting[side] = (struct timeline){origin_s, extent_s / POINTS};
        follow(results->sides[side].replay, &busy[side], &waiting[side]);
        use.series[side] = busy[side].means;
        queue.series[side] = waiting[side].means;
    }
    plot_lines(out, &use, UNIT_SECONDS, extent_s);
    plot_lines(out, &queue, UNIT_SECONDS, extent_s);
}

static void plot_waits(FILE *out, const struct results *results)
{
    static const double fractions[] = {0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1};
    static const char *const names[COUNT_OF(fractions)] = {"25% of jobs", "50%", "75%",   "90%",
                                                           "95%",         "99%", "99.9%", "all"};
    double waits_s[MOST_SIDES][COUNT_OF(fractions)];
    struct plot plot = {
        "Jobs that started within", UNIT_SECONDS, {0}, results->count, COUNT_OF(fractions)};
    for (size_t side = 0; side < results->count; side++) {
        for (size_t i = 0; i < plot.count; i++)
            waits_s[side][i] = (double)figures_wait_quantile_s(&results->sides[side], fractions[i]);
        plot.series[side] = waits_s[side];
    }
    plot_bars(out, &plot, names);
}

static void plot_groups(FILE *out, const struct results *results, enum grouping grouping,
                        enum figure figure)
{
    double values[MOST_SIDES][MOST_BARS];
    const char *names[MOST_BARS];
    struct plot plot = {figure_specs[figure].title,
                        figure_specs[figure].unit,
                        {0},
                        results->count,
                        LESSER(results->sides[0].group_counts[grouping], MOST_BARS)};
    for (size_t side = 0; side < results->count; side++) {
        for (size_t row = 0; row < plot.count; row++) {
            names[row] = results->sides[side].groups[grouping][row].name;
            values[side][row] = results->sides[side].groups[grouping][row].values[figure];
        }
        plot.series[side] = values[side];
    }
    plot_bars(out, &plot, names);
}

static void write_head(FILE *out, const struct results *results, struct arena *arena)
{
    g_autofree char *file = g_path_get_basename(results->trace_name);
    AUTO_FREE char *name = printable_copy(file);
    const char *title = arena_printf(arena, "Replay of %s", name);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n",
          out);
    write_element(out, "title", "", title);
    fprintf(out, "\n<style>\n%s</style></head><body>\n", style);
    write_element(out, "h1", "", title);
    for (size_t side = 0; side < results->count; side++) {
        fprintf(out, "\n<p class=\"side\"><i class=\"s%zu\"></i>", side);
        plot_write_escaped(out, table_describe_side(results, side, arena));
        fputs("</p>", out);
    }
}

static void write_section(FILE *out, struct table table)
{
    if (table.cell_count == 0)
        return;
    write_element(out, "h2", "", table.title);
    write_table(out, table);
}

void output_html(FILE *out, const struct results *results)
{
    AUTO_ARENA struct arena arena = {0};
    write_head(out, results, &arena);
    struct table whole = table_of_whole(results, &arena);
    write_element(out, "h2", "", whole.title);
    fputs("\n<div class=\"plots\">", out);
    write_table(out, whole);
    plot_waits(out, results);
    plot_over_time(out, results);
    fputs("</div>\n", out);

    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        write_element(out, "h2", "", grouping_specs[grouping].title);
        fputs("\n<div class=\"plots\">", out);
        plot_groups(out, results, grouping, FIGURE_MEAN_WAIT);
        plot_groups(out, results, grouping, FIGURE_SLOWDOWN);
        fputs("</div>", out);
        write_table(out, table_of_groups(results, grouping, MOST_ROWS, &arena));
    }
    for (size_t side = 0; side < results->count; side++) {
        write_section(out, table_of_sharing(results, side, &arena));
        write_section(out, table_of_condos(results, side, &arena));
        write_section(out, table_of_skips(results, side, &arena));
    }
    fputs("<p>A job's bounded slowdown is its wait and run time together, over its run time or "
          "10 seconds, whichever is longer; it is at least 1. A group's utilisation is its part of "
          "the whole.</p>\n</body></html>\n",
          out);
}
