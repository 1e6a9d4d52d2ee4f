/* restage.c - `drover restage`. */
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/finding.h"
#include "cli/report.h"

struct settings {
    bool help;
};

static const struct option_spec options[] = {USAGE_HELP};

static const struct usage usage = {
    "Usage: drover restage JOB...\n"
    "Tries again to stage out the files of jobs whose stage-out failed or was cancelled.\n"
    "'drover wait JOB' then tells when that is over.",
    {options, COUNT_OF(options)},
};

static enum err_code restage(struct selection *selection, struct operands operands, Acted **acted,
                             struct err *err)
{
    TRY(finding_read_jobs(selection, operands, err));
    if (selection->ids.count == 0)
        return err_set(err, ERR_INVALID, "name a job; see 'drover restage --help'");
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__RESTAGE;
    act.filter = &selection->filter;
    return call_act_on_jobs(&act, &selection->arena, acted, err);
}

int drover_restage_main(int argc, char **argv)
{
    struct settings settings = {0};
    __attribute__((cleanup(selection_free))) struct selection selection = SELECTION_INIT;
    struct operands operands;
    struct err err;
    int status = 0;
    Acted *acted = NULL;
    if (!usage_finishes(&usage, argc, argv, &settings, &operands, &status))
        status = usage_status(restage(&selection, operands, &acted, &err), &err);
    if (!acted)
        return status;
    for (size_t i = 0; i < acted->n_failures; i++)
        report_error("%s", acted->failures[i]->message);
    if (acted->job_count > 0)
        puts("Staging out again.");
    return acted->n_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
