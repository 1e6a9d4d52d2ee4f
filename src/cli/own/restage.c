/* restage.c - `drover restage`. */
#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/job_lookup.h"
#include "cli/report.h"

struct settings {
    bool help;
};

static const struct option_spec options[] = {SUBCOMMAND_HELP(struct settings)};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "restage",
    "JOB...",
    "Tries again to stage out the files of jobs whose stage-out failed or was cancelled.\n"
    "'drover wait JOB' then tells when that is over.",
    &table,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
};

static enum err_code restage(struct selection *selection, struct operands operands, Acted **acted,
                             struct err *err)
{
    TRY(job_lookup_read_ids(selection, operands, err));
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__RESTAGE;
    act.filter = &selection->filter;
    return call_act_on_jobs(&act, &selection->arena, acted, err);
}

int drover_restage_main(int argc, char **argv)
{
    struct settings settings = {0};
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    struct operands operands;
    struct err err;
    int status = 0;
    Acted *acted = NULL;
    if (subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        return status;
    if (restage(&selection, operands, &acted, &err))
        return report_failure(&err);
    for (size_t i = 0; i < acted->n_failures; i++)
        report_error("%s", acted->failures[i]->message);
    if (acted->job_count > 0)
        puts("Staging out again.");
    return acted->n_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
