/* jobs.c - `drover jobs`. */
#include <unistd.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/job_lookup.h"
#include "cli/own/job_sheet.h"
#include "cli/report.h"
#include "model/job_number.h"

struct settings {
    bool help;
    bool everyone;
    const char *since;
    enum sheet_format format;
    struct selection selection;
};

#define SELECT(value, apply) value, apply, offsetof(struct settings, selection)

static const struct option_spec options[] = {
    {"all", 'a', NULL, option_set_flag, offsetof(struct settings, everyone), "everyone's jobs"},
    {"user", 'u', SELECT("USERS", selection_option_users), "the jobs of these users"},
    {"name", 'n', SELECT("NAMES", selection_option_names), "only jobs of these names"},
    {"partition", 'p', SELECT("NAMES", selection_option_partitions), "only in these partitions"},
    {"nodes", 'w', SELECT("NODES", selection_option_nodes), "only on these nodes"},
    {"since", 's', "TIME", option_set_text, offsetof(struct settings, since),
     "also those that ended within this time, such as 12h or 7d"},
    SHEET_OPTIONS(struct settings),
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "jobs",
    "[JOB]...",
    "Lists your jobs that wait, run, or ended in the last few minutes; or the jobs named,\n"
    "however old.",
    &table,
    .most_operands = SIZE_MAX,
};

static enum err_code fetch(struct settings *settings, int64_t now_ms, JobList *jobs,
                           struct err *err)
{
    struct selection *selection = &settings->selection;
    int64_t since_s = 0;
    if (settings->since && duration_parse(settings->since, &since_s, err))
        return err_prefix(err, "--since");
    if (selection_matches_nothing(selection))
        return ERR_NONE;
    if (settings->since || selection->ids.count > 0)
        return job_lookup_all(&selection->filter,
                              settings->since ? GREATER(now_ms - since_s * 1000, 1) : 0,
                              &selection->arena, jobs, err);
    JobList *queue = NULL;
    TRY(call_list_jobs(&selection->filter, true, &selection->arena, &queue, err));
    *jobs = *queue;
    jobs_sort_by_number(jobs->jobs, jobs->n_jobs);
    return ERR_NONE;
}

static enum err_code list(struct settings *settings, struct operands operands, struct err *err)
{
    struct selection *selection = &settings->selection;
    TRY(job_lookup_read_ids(selection, operands, err));
    if (!settings->everyone && !(selection->given & (SELECTION_JOBS | SELECTION_USERS)))
        selection_add_user(selection, getuid());
    JobList jobs = JOB_LIST__INIT;
    TRY(fetch(settings, clock_wall_ms(), &jobs, err));
    AUTO_SHEET struct sheet sheet = job_sheet(jobs.jobs, jobs.n_jobs, clock_wall_ms());
    sheet.if_empty =
        settings->since ? "No jobs." : "No jobs. --since 7d adds older ones, and --all everyone's.";
    sheet_print(&sheet, settings->format, stdout);
    return ERR_NONE;
}

int drover_jobs_main(int argc, char **argv)
{
    struct settings settings = {.selection = SELECTION_INIT};
    struct operands operands;
    struct err err;
    int status = 0;
    if (!subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        status = report_status(list(&settings, operands, &err), &err);
    selection_free(&settings.selection);
    return status;
}
