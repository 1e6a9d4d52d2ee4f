#include "sim/figures.h"

#include <inttypes.h>
#include <math.h>

#include "base/compare.h"
#include "joblog/printable.h"

enum {
    SHORTEST_RUN_S = 10, /* the bound of the bounded slowdown */
    SIZE_CLASSES = 33,
};

const struct figure_spec figure_specs[FIGURES] = {
    [FIGURE_JOBS] = {"jobs", "Jobs", "Jobs", UNIT_COUNT, true},
    [FIGURE_MEAN_WAIT] = {"mean_wait_s", "Mean wait", "Mean wait", UNIT_SECONDS},
    [FIGURE_SLOWDOWN] = {"mean_bounded_slowdown", "Mean bounded slowdown", "Slowdown", UNIT_RATIO},
    [FIGURE_MAX_WAIT] = {"max_wait_s", "Longest wait", "Longest wait", UNIT_SECONDS, true},
    [FIGURE_UTILISATION] = {"utilisation", "Utilisation", "Utilisation", UNIT_FRACTION},
    [FIGURE_MEDIAN_WAIT] = {"median_wait_s", "Median wait", NULL, UNIT_SECONDS, true},
    [FIGURE_95TH_WAIT] = {"p95_wait_s", "95th percentile of waits", NULL, UNIT_SECONDS, true},
    [FIGURE_WIDEST_WAIT] = {"widest_mean_wait_s", "Mean wait of the widest 1%", NULL, UNIT_SECONDS},
    [FIGURE_SPAN] = {"span_s", "First submit to last end", NULL, UNIT_SECONDS, true},
};

const struct grouping_spec grouping_specs[GROUPINGS] = {
    [BY_SIZE] = {"by_size", "cpus", "By job size, in CPUs", "CPUs"},
    [BY_ACCOUNT] = {"by_account", "account", "By account", "Account"},
};

/* Sums, until `finish` makes means of them. */
struct tally {
    struct group group;
    double logged_cpu_s;
    size_t serial;
};

static int64_t wait_of(const struct replay *replay, size_t job)
{
    return replay->fates[job].start_s - replay->trace->jobs[job].submit_s;
}

static void count(struct tally *tally, const struct replay *replay, size_t job)
{
    const struct fate *fate = &replay->fates[job];
    const struct trace_job *logged = &replay->trace->jobs[job];
    tally->logged_cpu_s += (double)logged->cpus * (double)logged->run_s;
    if (!fate->ran)
        return;
    double wait_s = (double)wait_of(replay, job);
    double run_s = (double)fate->run_s;
    double response_s = (double)(fate->end_s - logged->submit_s);
    double *values = tally->group.values;
    values[FIGURE_JOBS]++;
    values[FIGURE_MEAN_WAIT] += wait_s;
    values[FIGURE_SLOWDOWN] += fmax(1, response_s / fmax(run_s, SHORTEST_RUN_S));
    values[FIGURE_MAX_WAIT] = fmax(values[FIGURE_MAX_WAIT], wait_s);
    values[FIGURE_UTILISATION] += fate->is_lost ? 0 : fate->cpus * run_s;
}

static struct group finish(const struct tally *tally, double capacity_cpu_s)
{
    struct group group = tally->group;
    group.values[FIGURE_MEAN_WAIT] /= fmax(group.values[FIGURE_JOBS], 1);
    group.values[FIGURE_SLOWDOWN] /= fmax(group.values[FIGURE_JOBS], 1);
    group.values[FIGURE_UTILISATION] /= fmax(capacity_cpu_s, 1);
    return group;
}

/* 1, 2, 3-4, 5-8 and so on. */
static void group_by_size(struct figures *figures, double capacity_cpu_s)
{
    const struct trace *trace = figures->replay->trace;
    struct tally classes[SIZE_CLASSES] = {0};
    for (size_t i = 0; i < trace->count; i++) {
        uint32_t cpus = trace->jobs[i].cpus;
        count(&classes[cpus > 1 ? g_bit_storage(cpus - 1) : 0], figures->replay, i);
    }
    for (unsigned i = 0; i < SIZE_CLASSES; i++) {
        uint64_t most = UINT64_C(1) << i;
        if (classes[i].logged_cpu_s == 0)
            continue;
        classes[i].group.name =
            i < 2 ? arena_printf(&figures->arena, "%" PRIu64, most)
                  : arena_printf(&figures->arena, "%" PRIu64 "-%" PRIu64, most / 2 + 1, most);
        ARENA_PUSH(&figures->arena, figures->groups[BY_SIZE], figures->group_counts[BY_SIZE],
                   finish(&classes[i], capacity_cpu_s));
    }
}

static int compare_use(const void *left, const void *right)
{
    const struct tally *a = *(struct tally *const *)left;
    const struct tally *b = *(struct tally *const *)right;
    int order = COMPARE(b->logged_cpu_s, a->logged_cpu_s);
    return order ? order : COMPARE(a->serial, b->serial);
}

static const char *printable(struct arena *arena, const char *name)
{
    AUTO_FREE char *text = printable_copy(*name ? name : "unknown");
    return arena_strdup(arena, text);
}

/* A job with no account counts under its user. */
static void group_by_account(struct figures *figures, double capacity_cpu_s)
{
    const struct trace *trace = figures->replay->trace;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i < trace->count; i++) {
        const struct origin *origin = trace->jobs[i].origin;
        const char *name = *origin->account ? origin->account : origin->user;
        struct tally *tally = g_hash_table_lookup(by_name, name);
        if (!tally) {
            tally = xmalloc(sizeof *tally);
            *tally = (struct tally){{printable(&figures->arena, name)}, .serial = tallies->len};
            g_hash_table_insert(by_name, (char *)name, tally);
            g_ptr_array_add(tallies, tally);
        }
        count(tally, figures->replay, i);
    }
    g_ptr_array_sort(tallies, compare_use);
    for (guint i = 0; i < tallies->len; i++)
        ARENA_PUSH(&figures->arena, figures->groups[BY_ACCOUNT], figures->group_counts[BY_ACCOUNT],
                   finish(tallies->pdata[i], capacity_cpu_s));
}

/* With all that are as wide as the narrowest of them, so that no order of ties matters. */
static double mean_wait_of_widest_s(const struct replay *replay, size_t ran)
{
    const struct trace *trace = replay->trace;
    AUTO_FREE int64_t *widths = xcalloc(trace->count, sizeof *widths);
    for (size_t i = 0; i < trace->count; i++)
        widths[i] = replay->fates[i].ran ? trace->jobs[i].cpus : 0;
    qsort(widths, trace->count, sizeof *widths, compare_int64);
    int64_t least = widths[trace->count - (ran + 99) / 100];
    struct tally widest = {0};
    for (size_t i = 0; i < trace->count; i++)
        if (trace->jobs[i].cpus >= least)
            count(&widest, replay, i);
    return finish(&widest, 1).values[FIGURE_MEAN_WAIT];
}

int64_t figures_wait_quantile_s(const struct figures *figures, double fraction)
{
    double jobs = figures->whole.values[FIGURE_JOBS];
    return jobs > 0 ? figures->waits_s[(size_t)fmax(ceil(fraction * jobs - 1e-9), 1) - 1] : 0;
}

void figures_work_out(struct figures *figures, const struct replay *replay)
{
    const struct trace *trace = replay->trace;
    *figures = (struct figures){replay, .waits_s = xcalloc(trace->count, sizeof(int64_t))};
    struct tally whole = {0};
    size_t ran = 0;
    int64_t last_end_s = 0;
    for (size_t i = 0; i < trace->count; i++) {
        count(&whole, replay, i);
        if (!replay->fates[i].ran)
            continue;
        if (ran == 0)
            figures->first_submit_s = trace->jobs[i].submit_s;
        last_end_s = GREATER(last_end_s, replay->fates[i].end_s);
        figures->waits_s[ran++] = wait_of(replay, i);
    }
    qsort(figures->waits_s, ran, sizeof *figures->waits_s, compare_int64);
    double span_s = (double)(last_end_s - figures->first_submit_s);
    double capacity_cpu_s = span_s * (double)replay->machine->cpus;
    figures->whole = finish(&whole, capacity_cpu_s);
    double *values = figures->whole.values;
    values[FIGURE_MEDIAN_WAIT] = (double)figures_wait_quantile_s(figures, 0.5);
    values[FIGURE_95TH_WAIT] = (double)figures_wait_quantile_s(figures, 0.95);
    values[FIGURE_WIDEST_WAIT] = ran ? mean_wait_of_widest_s(replay, ran) : 0;
    values[FIGURE_SPAN] = span_s;
    group_by_size(figures, capacity_cpu_s);
    group_by_account(figures, capacity_cpu_s);
}

void figures_free(struct figures *figures)
{
    free(figures->waits_s);
    arena_free(&figures->arena);
    *figures = (struct figures){0};
}

/* In the two largest units that it has. */
static void format_time(struct buf *out, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && seconds < units[i].seconds)
        i++;
    buf_printf(out, "%" PRId64 "%c", seconds / units[i].seconds, units[i].letter);
    int64_t rest = i + 1 < COUNT_OF(units) ? seconds % units[i].seconds / units[i + 1].seconds : 0;
    if (rest)
        buf_printf(out, " %" PRId64 "%c", rest, units[i + 1].letter);
}

void figures_format(struct buf *out, enum unit unit, double value)
{
    if (unit == UNIT_SECONDS)
        format_time(out, llround(value));
    else if (unit == UNIT_FRACTION)
        buf_printf(out, "%.1f%%", value * 100);
    else
        buf_printf(out, "%.*f", unit == UNIT_RATIO ? 2 : 0, value);
}

void figures_format_change(struct buf *out, double before, double after)
{
    long long percent = before > 0 ? llround((after / before - 1) * 100) : 0;
    if (percent)
        buf_printf(out, "%+lld%%", percent);
}
