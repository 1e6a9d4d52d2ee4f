/* cancel.c - `drover cancel`. */
#include <unistd.h>

#include "base/subcommand.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/own/job_lookup.h"
#include "cli/report.h"

struct settings {
    bool help;
    bool mine;
    bool waiting;
    struct selection selection;
};

static const struct option_spec options[] = {
    {"mine", 'm', NULL, option_set_flag, offsetof(struct settings, mine), "all your jobs"},
    {"name", 'n', "NAMES", selection_option_names, offsetof(struct settings, selection),
     "your jobs of these names"},
    {"waiting", 0, NULL, option_set_flag, offsetof(struct settings, waiting),
     "only those that have not started"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "cancel",
    "[JOB]...",
    "Cancels jobs. A JOB is an id such as 12, or part of an array such as 12_3 or 12_[4-9].",
    &table,
    .most_operands = SIZE_MAX,
};

static enum err_code cancel(struct settings *settings, struct operands operands, Acted **acted,
                            struct err *err)
{
    struct selection *selection = &settings->selection;
    TRY(job_lookup_read_ids(selection, operands, err));
    if (selection_matches_nothing(selection) || !(settings->mine || selection->given))
        return err_set(err, ERR_INVALID, "name the jobs to cancel, or give --mine for all yours");
    if (settings->mine || selection->ids.count == 0)
        selection_add_user(selection, getuid());
    if (settings->waiting)
        ARENA_PUSH(&selection->arena, selection->filter.states, selection->filter.n_states,
                   JOB_STATE__PENDING);
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__CANCEL;
    act.filter = &selection->filter;
    return call_act_on_jobs(&act, &selection->arena, acted, err);
}

static int tell(const Acted *acted)
{
    for (size_t i = 0; i < acted->n_failures; i++)
        report_error("%s", acted->failures[i]->message);
    if (acted->job_count > 0)
        puts("Cancelled.");
    else if (acted->n_failures == 0)
        puts("There was nothing to cancel.");
    return acted->n_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

int drover_cancel_main(int argc, char **argv)
{
    struct settings settings = {.selection = SELECTION_INIT};
    struct operands operands;
    struct err err;
    int status = 0;
    Acted *acted = NULL;
    if (!subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        status = cancel(&settings, operands, &acted, &err) ? report_failure(&err) : tell(acted);
    selection_free(&settings.selection);
    return status;
}
