#include "cli/own/wait.h"

#include <string.h>

#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/job_lookup.h"
#include "cli/report.h"
#include "dialect/slurm/names.h"

enum {
    HIGHEST_STATUS = 255
};

struct settings {
    bool help;
};

static const struct option_spec options[] = {SUBCOMMAND_HELP(struct settings)};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "wait",
    "JOB...",
    "Returns the moment the jobs have ended, with the highest of their exit statuses.\n"
    "A JOB is an id such as 12, or part of an array such as 12_3 or 12_[4-9].",
    &table,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
};

static void report_end(const Job *job)
{
    AUTO_BUF struct buf text = {0};
    slurm_format_job_id(&text, job);
    buf_printf(&text, " ended as %s", slurm_state_name(job->state));
    const Outcome *outcome = job->outcome;
    if (outcome && outcome->signal)
        buf_printf(&text, ", by signal %u (%s)", outcome->signal, strsignal((int)outcome->signal));
    else if (outcome && outcome->exit_status)
        buf_printf(&text, ", with exit status %u", outcome->exit_status);
    report_note("job %s%s%s", text.data, *job->explanation ? ": " : "", job->explanation);
}

int wait_for_jobs(JobRef **jobs, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    Waited *waited = NULL;
    struct err err;
    if (call_wait_for_jobs(jobs, count, NULL, &arena, &waited, &err))
        return report_failure(&err);
    if (waited->worst)
        report_end(waited->worst);
    return (int)LESSER(waited->exit_status, HIGHEST_STATUS);
}

int drover_wait_main(int argc, char **argv)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    struct settings settings = {0};
    struct operands operands;
    struct err err;
    int status = 0;
    if (subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        return status;
    if (job_lookup_read_ids(&selection, operands, &err))
        return report_failure(&err);
    return wait_for_jobs(selection.filter.jobs, selection.filter.n_jobs);
}
