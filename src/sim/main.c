/* main.c - drover-sim, which `drover sim` runs: it replays a log through the real core. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/number.h"
#include "base/options.h"
#include "joblog/printable.h"
#include "model/limits.h"
#include "sim/output.h"
#include "sim/owners.h"

struct arguments {
    const char *trace;
    const char *sites[MOST_SIDES];
    const char *policy;
    const char *schedule;
    const char *html;
    int64_t cpus;
    enum dealing dealing;
    bool compare;
    bool json;
    bool help;
};

static enum err_code set_cpus(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    return number_parse(value, 1, LIMIT_COUNT, &((struct arguments *)settings)->cpus, err);
}

static enum err_code set_dealing(void *settings, UNUSED const struct option_spec *option,
                                 const char *value, struct err *err)
{
    bool of_users = strcmp(value, "users") == 0;
    if (!of_users && strcmp(value, "groups") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither users nor groups", value);
    ((struct arguments *)settings)->dealing = of_users ? DEAL_USERS : DEAL_GROUPS;
    return ERR_NONE;
}

#define FIELD(name) offsetof(struct arguments, name)
static const struct option_spec options[] = {
    {"trace", 0, "FILE", option_set_text, FIELD(trace),
     "an SWF log, the output of sacct -P, or a cluster's folder; - for standard input"},
    {"site", 0, "FILE", option_set_text, FIELD(sites[0]),
     "the site to replay it on; by default one pool of the log's MaxProcs"},
    {"cpus", 0, "N", set_cpus, 0, "replay it on one pool of this many processors"},
    {"policy", 0, "NAME", option_set_text, FIELD(policy),
     "fcfs, easy or default, in place of the site's"},
    {"deal", 0, "users|groups", set_dealing, 0,
     "spread the log's people over the site's condos, as their owners"},
    {"compare", 0, NULL, option_set_flag, FIELD(compare),
     "replay it on each of two site files, which follow"},
    {"json", 0, NULL, option_set_flag, FIELD(json), "print JSON in place of tables"},
    {"schedule", 0, "FILE", option_set_text, FIELD(schedule), "write when each job ran, as CSV"},
    {"html", 0, "FILE", option_set_text, FIELD(html), "write a report with plots"},
    {"help", 'h', NULL, option_set_flag, FIELD(help), "show this help"},
};
static const struct option_table table = {options, COUNT_OF(options)};

static enum err_code read_arguments(int argc, char **argv, struct arguments *arguments,
                                    struct err *err)
{
    int next = 0;
    TRY(options_parse(&table, argc, argv, arguments, &next, err));
    if (arguments->help)
        return ERR_NONE;
    if (arguments->compare + (arguments->sites[0] != NULL) + (arguments->cpus > 0) > 1)
        return err_set(err, ERR_INVALID, "give only one of --site, --cpus and --compare");
    if (arguments->compare && argc - next != MOST_SIDES)
        return err_set(err, ERR_INVALID, "--compare takes two site files");
    if (arguments->compare && arguments->schedule)
        return err_set(err, ERR_INVALID, "--schedule is of one replay, so give --site");
    for (size_t side = 0; arguments->compare && side < MOST_SIDES; side++)
        arguments->sites[side] = argv[next++];
    if (next < argc)
        return err_set(err, ERR_INVALID, "unexpected argument '%.80s'", argv[next]);
    if (!arguments->trace)
        return err_set(err, ERR_INVALID, "name a log with --trace");
    return ERR_NONE;
}

struct study {
    struct trace *trace;
    struct machine machines[MOST_SIDES];
    struct replay replays[MOST_SIDES];
    struct results results;
};

static void study_free(struct study *study)
{
    for (size_t side = 0; side < MOST_SIDES; side++) {
        sharing_free(&study->results.sharings[side]);
        figures_free(&study->results.sides[side]);
        replay_free(&study->replays[side]);
        machine_free(&study->machines[side]);
    }
    trace_free(study->trace);
}

static enum err_code make_machine(const struct arguments *arguments, const struct trace *trace,
                                  size_t side, struct machine *machine, struct err *err)
{
    const char *path = arguments->sites[side] ? arguments->sites[side] : trace->site_path;
    int64_t cpus = arguments->cpus ? arguments->cpus : trace->max_procs;
    if (path && !arguments->cpus)
        TRY(machine_load(machine, path, err));
    else if (cpus)
        TRY(machine_make_pool(machine, cpus, err));
    else
        return err_set(err, ERR_INVALID,
                       "%s has no MaxProcs to say how large the machine is; give --cpus N or "
                       "--site FILE",
                       arguments->trace);
    owners_settle(machine, trace, arguments->dealing);
    return arguments->policy ? machine_set_policy(machine, arguments->policy, err) : ERR_NONE;
}

/* Means over no jobs would be zeros that look like a result. */
static enum err_code check_some_ran(const struct figures *figures, struct err *err)
{
    const struct skips *skips = &figures->replay->skips;
    if (figures->whole.values[FIGURE_JOBS] > 0)
        return ERR_NONE;
    if (skips->total == 0)
        return err_set(err, ERR_INVALID, "the log has no jobs");
    AUTO_BUF struct buf causes = {0};
    for (size_t i = 0; i < skips->count; i++)
        buf_printf(&causes, "; %zu: %s (first: %s)", skips->items[i].count, skips->items[i].cause,
                   skips->items[i].first);
    return err_set(err, ERR_INVALID, "every record was skipped on %s%s",
                   figures->replay->machine->name, buf_text(&causes));
}

typedef void output_fn(FILE *out, const struct results *results);

static enum err_code write_file(const char *path, output_fn *output, const struct results *results,
                                struct err *err)
{
    if (!path)
        return ERR_NONE;
    FILE *out = fopen(path, "we");
    if (!out)
        return err_sys(err, "cannot create %s", path);
    output(out, results);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? err_sys(err, "cannot write %s", path) : ERR_NONE;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat left;
    struct stat right;
    return a && b && stat(a, &left) == 0 && stat(b, &right) == 0 && S_ISREG(left.st_mode) &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

static enum err_code check_outputs(const struct arguments *arguments, struct err *err)
{
    const char *inputs[] = {arguments->trace, arguments->sites[0], arguments->sites[1]};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (is_same_file(inputs[i], arguments->schedule) ||
            is_same_file(inputs[i], arguments->html))
            return err_set(err, ERR_INVALID, "%s is an input, and would be overwritten", inputs[i]);
    return ERR_NONE;
}

static enum err_code run(const struct arguments *arguments, struct study *study, struct err *err)
{
    struct results *results = &study->results;
    *results = (struct results){arguments->trace, .count = arguments->compare ? MOST_SIDES : 1};
    TRY(check_outputs(arguments, err));
    TRY(trace_load(arguments->trace, &study->trace, err));
    for (size_t side = 0; side < results->count; side++)
        TRY(make_machine(arguments, study->trace, side, &study->machines[side], err));
    if (arguments->dealing && !study->machines[0].is_dealt && !study->machines[1].is_dealt)
        return err_set(err, ERR_INVALID, "--deal needs a site that has condos");
    for (size_t side = 0; side < results->count; side++) {
        TRY(replay_run(&study->replays[side], study->trace, &study->machines[side], err));
        figures_work_out(&results->sides[side], &study->replays[side]);
        TRY(check_some_ran(&results->sides[side], err));
        TRY(sharing_work_out(&results->sharings[side], &results->sides[side],
                             &study->machines[side], err));
    }
    TRY(write_file(arguments->schedule, output_schedule, results, err));
    TRY(write_file(arguments->html, output_html, results, err));
    (arguments->json ? output_json : output_text)(stdout, results);
    if (fflush(stdout) != 0 || ferror(stdout))
        return err_sys(err, "cannot write to standard output");
    return ERR_NONE;
}

static int fail(const struct err *err, const char *advice)
{
    AUTO_FREE char *text = printable_copy(err->message);
    fprintf(stderr, "drover: error: %s%s\n", text, advice);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct arguments arguments = {0};
    struct err err;
    if (argc > 1 && strcmp(argv[1], "sim") == 0) {
        argc--;
        argv++;
    }
    if (read_arguments(argc, argv, &arguments, &err))
        return fail(&err, "; see 'drover sim --help'");
    if (arguments.help) {
        puts("Usage: drover sim --trace FILE [OPTION]... [--compare A.yaml B.yaml]\n"
             "Replays a log through the scheduler, and shows how long its jobs would wait.\n");
        options_print_help(&table, stdout);
        return EXIT_SUCCESS;
    }
    struct study study = {0};
    enum err_code code = run(&arguments, &study, &err);
    study_free(&study);
    return code ? fail(&err, "") : EXIT_SUCCESS;
}
