/* sreport.c - reports of usage over a period, added up from the history of jobs. */
#include "cli/slurm/sreport.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/console.h"
#include "cli/slurm/table.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/version.h"

enum {
    RULE_WIDTH = 80,
};

struct sreport {
    struct slurm_common common;
    struct table_style style;
    const struct slurm_report_unit *unit;
    struct slurm_report_tres *tres; /* none, unless they were asked for */
    size_t tres_count;
    bool finished;
    struct arena arena;
};

static enum err_code set_unit(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    const struct slurm_report_unit *unit = slurm_report_unit(value);
    if (!unit)
        return err_set(err, ERR_INVALID,
                       "unknown time format %.80s; give Seconds, Minutes, Hours, "
                       "Percent, SecPer, MinPer or HourPer",
                       value);
    ((struct sreport *)settings)->unit = unit;
    return ERR_NONE;
}

static enum err_code set_tres(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    struct sreport *sreport = settings;
    sreport->tres = NULL;
    sreport->tres_count = 0;
    return slurm_report_parse_tres(value, &sreport->arena, &sreport->tres, &sreport->tres_count,
                                   err);
}

static const struct option_spec options[] = {
    {"time", 't', "UNIT", set_unit, 0,
     "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer"},
    {"tres", 'T', "NAMES", set_tres, 0, "of cpu, mem, node, billing and gres/gpu; or all",
     "SREPORT_TRES"},
    TABLE_OPTIONS(struct sreport),
    {"all_clusters", 'a', NULL, NULL, 0, "the default, since a cluster stands alone"},
    {"federation"},
    {"local"},
    {"quiet", 'Q', NULL, NULL, 0, "the default: only errors are told"},
    {"verbose", 'v', .help = "there is no more to tell", .support = OPTION_IGNORED},
    SLURM_COMMON_OPTIONS(struct sreport, 'h'),
    {"cluster", .environment = "SREPORT_CLUSTER"},
};

static const struct option_table table = {options, COUNT_OF(options)};

#define REPORTS \
    "cluster Utilization, cluster AccountUtilizationByUser, cluster UserUtilizationByAccount, " \
    "user TopUsage and job SizesByAccount"

static const char help[] =
    "\nReports:\n"
    "  cluster Utilization\n"
    "  cluster AccountUtilizationByUser [Accounts=] [Users=] [Tree]\n"
    "  cluster UserUtilizationByAccount [Accounts=] [Users=]\n"
    "  user TopUsage [Accounts=] [Users=] [TopCount=] [Group]\n"
    "  job SizesByAccount [Accounts=] [Grouping=] [FlatView] [AcctAsParent] [PrintJobCount]\n"
    "Each takes Start=, End= and Format=. The usual period is yesterday.\n";

static const struct report_type {
    struct slurm_keyword subject;
    struct slurm_keyword name;
    enum report_kind kind;
    report_fn *make;
    const char *title;
    const char *names;   /* the usual format, before the column of the TRES */
    const char *amounts; /* and after it */
} types[] = {
    {{"cluster", 2},
     {"Utilization", 2},
     REPORT_UTILIZATION,
     sreport_utilization,
     "Cluster Utilization",
     "Cluster",
     "Allocated,Down,PlannedDown,Idle,Planned,Reported"},
    {{"cluster", 2},
     {"AccountUtilizationByUser", 2},
     REPORT_ACCOUNTS,
     sreport_accounts_by_user,
     "Cluster/Account/User Utilization",
     "Cluster,Account,Login,Proper",
     "Used"},
    {{"cluster", 2},
     {"UserUtilizationByAccount", 2},
     REPORT_USERS,
     sreport_users_by_account,
     "Cluster/User/Account Utilization",
     "Cluster,Login,Proper,Account",
     "Used"},
    {{"user", 1},
     {"TopUsage", 1},
     REPORT_TOP_USERS,
     sreport_top_users,
     "Users",
     "Cluster,Login,Proper,Account",
     "Used"},
    {{"job", 1},
     {"SizesByAccount", 1},
     REPORT_SIZES,
     sreport_sizes,
     "Job Sizes",
     "Cluster,Account%9",
     ""},
};

static void print_heading(const struct sreport *sreport, const struct report_type *type,
                          const struct usage_report *report)
{
    const struct tally *tally = &report->tally;
    AUTO_BUF struct buf out = {0};
    buf_add_repeated(&out, '-', RULE_WIDTH);
    buf_add_char(&out, '\n');
    if (type->kind == REPORT_TOP_USERS)
        buf_printf(&out, "Top %" PRId64 " ", report->top_count);
    buf_printf(&out, "%s ", type->title);
    slurm_format_instant(&out, tally->since_ms, "");
    buf_add_text(&out, " - ");
    slurm_format_instant(&out, tally->until_ms - 1, "");
    if (type->kind != REPORT_UTILIZATION)
        buf_printf(&out, " (%" PRId64 " secs)", (tally->until_ms - tally->since_ms + 999) / 1000);
    if (type->kind == REPORT_SIZES && sreport->tres_count)
        buf_printf(&out, "\nTRES type is %s", sreport->tres->name);
    if (report->counts_jobs)
        buf_add_text(&out, "\nUnits are in number of jobs ran\n");
    else if (type->kind == REPORT_SIZES)
        buf_printf(&out, "\nTime reported in %s\n", report->unit->title);
    else
        buf_printf(&out, "\nUsage reported in %s%s\n",
                   !report->unit->seconds ? ""
                   : sreport->tres_count  ? "TRES "
                                          : "CPU ",
                   report->unit->title);
    buf_add_repeated(&out, '-', RULE_WIDTH);
    puts(out.data);
}

static enum err_code lay_out(const struct sreport *sreport, const struct report_type *type,
                             const struct usage_report *report, struct slurm_layout *layout,
                             struct err *err)
{
    bool by_user = !(type->kind & (REPORT_UTILIZATION | REPORT_SIZES));
    bool names_tres = sreport->tres_count && type->kind != REPORT_SIZES;
    AUTO_FREE char *usual = xasprintf("%s,%s%s%s", type->names, names_tres ? "TresName," : "",
                                      type->amounts, by_user && !names_tres ? ",Energy" : "");
    TRY(slurm_layout_parse_accounting(layout, &slurm_report_fields,
                                      report->format ? report->format : usual, err));
    if (report->as_tree)
        table_make_room_for_tree(layout, slurm_field_by_name(&slurm_report_fields, "Accounts"));
    return ERR_NONE;
}

/* As the site file is now: there is no record of what it was. */
static double capacity_of(const ClusterInfo *cluster, const AccountList *weights,
                          enum tally_measure measure)
{
    double has[TALLY_MEASURES] = {[TALLY_NODES] = (double)cluster->n_nodes};
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        has[TALLY_CPUS] += cluster->nodes[i]->cpus;
        has[TALLY_MEMORY_MIB] += (double)cluster->nodes[i]->memory_mib;
        has[TALLY_GPUS] += (double)cluster->nodes[i]->n_gpu_types;
    }
    double cpus = has[TALLY_CPUS] * weights->cpu_weight;
    double memory = has[TALLY_MEMORY_MIB] / 1024 * weights->memory_gib_weight;
    double gpus = has[TALLY_GPUS] * weights->gpu_weight;
    /* Where each job pays for its largest part, a full cluster has no one price. */
    has[TALLY_BILLING] = weights->charge_largest ? 0 : cpus + memory + gpus;
    return has[measure];
}

/* A line for each row and TRES. */
static void print_rows(const struct sreport *sreport, struct usage_report *report,
                       const ClusterInfo *cluster, struct slurm_layout *layout)
{
    size_t kinds = report->column_count ? 1 : GREATER(sreport->tres_count, 1);
    AUTO_FREE struct slurm_report_row *lines = xcalloc(report->count * kinds + 1, sizeof *lines);
    for (size_t t = 0; t < kinds; t++) {
        struct slurm_report_tres tres =
            sreport->tres_count ? sreport->tres[t] : (struct slurm_report_tres){"cpu", TALLY_CPUS};
        double capacity = capacity_of(cluster, report->tree.list, tres.measure);
        for (size_t i = 0; i < report->count; i++) {
            struct slurm_report_row *line = &lines[i * kinds + t];
            *line = report->rows[i];
            line->cluster = cluster->name;
            line->unit = report->unit;
            line->tres = tres;
            line->capacity = capacity;
            line->period_s = (double)(report->tally.until_ms - report->tally.since_ms) / 1000;
        }
    }
    for (size_t i = 0; i < report->column_count; i++) {
        const struct slurm_field *field = &report->columns[i];
        ARENA_PUSH(&layout->arena, layout->columns, layout->count,
                   ((struct slurm_column){field, (size_t)field->width, true, " "}));
    }
    slurm_report_fit(layout, lines, report->count * kinds, report->unit);
    table_print(sreport->style, layout, lines, report->count * kinds, sizeof *lines);
}

static void report_free(struct usage_report *report)
{
    selection_free(&report->selection);
    strlist_free(&report->accounts);
    tally_clear(&report->tally);
}

static enum err_code run_report(const struct sreport *sreport, const struct report_type *type,
                                char **words, size_t count, struct err *err)
{
    __attribute__((cleanup(report_free))) struct usage_report report = {
        SELECTION_INIT, .unit = sreport->unit,
        .measure = sreport->tres_count ? sreport->tres->measure : TALLY_CPUS,
        .tally = {.now_ms = clock_wall_ms(), .by_size = type->kind == REPORT_SIZES}};
    TRY(sreport_read_words(&report, type->kind, words, count, err));
    if (type->kind == REPORT_SIZES && sreport->tres_count > 1)
        return err_set(err, ERR_INVALID, "Job report only supports a single --tres type.");
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    TRY(lay_out(sreport, type, &report, &layout, err));

    struct arena *arena = &report.selection.arena;
    AccountList *accounts = NULL;
    ClusterInfo *cluster = NULL;
    TRY(call_list_accounts(arena, &accounts, err));
    TRY(call_list_cluster(arena, &cluster, err));
    report.tree = slurm_tree_new(accounts, arena);
    if (!selection_matches_nothing(&report.selection))
        TRY(call_tally_history(&report.selection.filter, &report.tally, err));
    TRY(type->make(&report, err));
    if (!sreport->style.no_header && !sreport->style.json)
        print_heading(sreport, type, &report);
    print_rows(sreport, &report, cluster, &layout);
    return ERR_NONE;
}

static enum err_code dispatch(struct sreport *sreport, char **words, size_t count, struct err *err)
{
    const char *word = words[0];
    for (size_t i = 0; count > 1 && i < COUNT_OF(types); i++)
        if (slurm_keyword_matches(types[i].subject, word) &&
            slurm_keyword_matches(types[i].name, words[1]))
            return run_report(sreport, &types[i], words + 2, count - 2, err);
    if (count == 2 && slurm_word_is(word, "time", 1))
        return set_unit(sreport, NULL, words[1], err);
    if (count > 1)
        return err_set(err, ERR_INVALID, "Not valid report %.80s %.80s; there are " REPORTS, word,
                       words[1]);

    if (slurm_word_is(word, "exit", 1) || slurm_word_is(word, "quit", 4))
        sreport->finished = true;
    else if (slurm_word_is(word, "help", 1))
        fputs(help, stdout);
    else if (slurm_word_is(word, "version", 4))
        puts(SLURM_VERSION_LINE);
    else if (slurm_word_is(word, "parsable2", 1) || slurm_word_is(word, "nonparsable", 4))
        sreport->style = (struct table_style){sreport->style.json, sreport->style.no_header,
                                              slurm_word_is(word, "parsable2", 9),
                                              slurm_word_is(word, "parsable", 1)};
    else if (slurm_word_is(word, "verbose", 4))
        report_warning("'verbose' is ignored: there is no more to tell");
    else if (!slurm_word_is(word, "quiet", 4) && !slurm_word_is(word, "local", 3) &&
             !slurm_word_is(word, "federation", 3))
        return err_set(err, ERR_INVALID, "invalid keyword: %.80s; the reports are " REPORTS, word);
    return ERR_NONE;
}

static int run_command(void *sreport, char **words, size_t count)
{
    struct err err;
    return dispatch(sreport, words, count, &err) ? slurm_report_failure(NULL, &err) : EXIT_SUCCESS;
}

static void sreport_free(struct sreport *sreport)
{
    arena_free(&sreport->arena);
}

int sreport_main(int argc, char **argv)
{
    __attribute__((cleanup(sreport_free))) struct sreport sreport = {
        .unit = slurm_report_unit("Minutes")};
    struct err err;
    int first = 0;
    int status = EXIT_SUCCESS;
    if (options_read_environment(&table, argv[0], &sreport, &err) ||
        options_parse(&table, argc, argv, &sreport, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&sreport.common, &table, "[OPTION]... [REPORT]", &status)) {
        if (sreport.common.help)
            fputs(help, stdout);
        return status;
    }
    if (first == argc)
        return console_run(run_command, &sreport, &sreport.finished);
    return run_command(&sreport, argv + first, (size_t)(argc - first));
}
