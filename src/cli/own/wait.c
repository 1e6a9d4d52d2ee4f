#include "cli/own/wait.h"

#include <string.h>

#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/finding.h"
#include "cli/report.h"
#include "dialect/slurm/names.h"

enum {
    HIGHEST_STATUS = 255
};

static const struct option_spec options[] = {USAGE_HELP};

static const struct usage usage = {
    "Usage: drover wait JOB...\n"
    "Returns the moment the jobs have ended, with the highest of their exit statuses.\n"
    "A JOB is an id such as 12, or part of an array such as 12_3 or 12_[4-9].",
    {options, COUNT_OF(options)},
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
        return usage_status(err.code, &err);
    if (waited->worst)
        report_end(waited->worst);
    return (int)LESSER(waited->exit_status, HIGHEST_STATUS);
}

int drover_wait_main(int argc, char **argv)
{
    __attribute__((cleanup(selection_free))) struct selection selection = SELECTION_INIT;
    bool help = false;
    struct operands operands;
    struct err err;
    int status = 0;
    if (usage_finishes(&usage, argc, argv, &help, &operands, &status))
        return status;
    if (finding_read_jobs(&selection, operands, &err))
        return usage_status(err.code, &err);
    if (selection.ids.count == 0)
        return usage_status(
            err_set(&err, ERR_INVALID, "name the jobs to wait for; see 'drover wait --help'"),
            &err);
    return wait_for_jobs(selection.filter.jobs, selection.filter.n_jobs);
}
