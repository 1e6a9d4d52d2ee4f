/* sattach.c - shows a running step's output and sends it input, beside its srun. */
#include <string.h>

#include "base/number.h"
#include "cli/commands.h"
#include "cli/joining.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/display.h"
#include "model/limits.h"
#include "model/wire.h"
#include "tree/layout.h"

enum {
    SIGNAL_STATUS_BASE = 128
};

struct settings {
    struct slurm_common common;
    const char *filters[3]; /* for each stream */
    bool label;
    bool layout;
    bool pty;
    bool quiet;
    bool verbose;
};

#define FLAG(member) option_set_flag, offsetof(struct settings, member)
#define TEXT(member) option_set_text, offsetof(struct settings, member)

static const struct option_spec option_specs[] = {
    {"input-filter", 0, "TASK", TEXT(filters[0]), "send input to this task alone"},
    {"output-filter", 0, "TASK", TEXT(filters[1]), "show the output of this task alone"},
    {"error-filter", 0, "TASK", TEXT(filters[2]), "show the errors of this task alone"},
    {"label", 'l', NULL, FLAG(label), "put the task's number before each line"},
    {"layout", 0, NULL, FLAG(layout), "only show which tasks run where"},
    {"pty", 0, NULL, FLAG(pty), "share the terminal of a step that srun --pty started"},
    {"quiet", 'Q', NULL, FLAG(quiet), "show errors, but no notices"},
    {"verbose", 'v', NULL, FLAG(verbose), "tell of attaching, and of every task's end"},
    {"help", 'h', NULL, FLAG(common.help), "show this help"},
    {"usage", 'u', NULL, FLAG(common.usage), "show a short summary"},
    {"version", 'V', NULL, FLAG(common.version), "show the version"},
};

static const struct option_table options = {option_specs, COUNT_OF(option_specs)};

static void print_layout(const Step *step)
{
    AUTO_BUF struct buf nodes = {0};
    slurm_format_step_nodes(&nodes, step);
    printf("Job step layout:\n\t%u tasks, %zu nodes (%s)\n\n", layout_task_count(step),
           step->n_shares, buf_text(&nodes));
    for (size_t node = 0; node < step->n_shares; node++) {
        const StepShare *share = step->shares[node];
        printf("\tNode %zu (%s), %zu task(s): ", node, share->node, share->n_ranks);
        for (size_t i = 0; i < share->n_ranks; i++)
            printf("%u ", share->ranks[i]);
        putchar('\n');
    }
}

static enum err_code make_plan(const struct settings *settings, const Step *step,
                               struct arena *arena, Plan *plan, struct err *err)
{
    Redirect **redirects[] = {&plan->input, &plan->output, &plan->error};
    for (size_t stream = 0; stream < COUNT_OF(redirects); stream++) {
        Redirect *redirect = *redirects[stream] = wire_new(arena, &redirect__descriptor);
        int64_t rank = 0;
        if (!settings->filters[stream])
            continue;
        if (settings->pty)
            return err_set(err, ERR_INVALID, "--pty cannot go with --%s",
                           option_specs[stream].name);
        if (number_parse(settings->filters[stream], 0, layout_task_count(step) - 1, &rank, err))
            return err_prefix(err, "--%s", option_specs[stream].name);
        redirect->kind = REDIRECT_KIND__REDIRECT_ONE_TASK;
        redirect->rank = (uint32_t)rank;
    }
    plan->label = settings->label;
    plan->pty = settings->pty;
    return ERR_NONE;
}

static void tell_of_end(void *context, const TaskExit *exit, UNUSED bool expected)
{
    const struct settings *settings = context;
    if (exit->signal)
        report_error("task %u killed by signal %u", exit->rank, exit->signal);
    else if (exit->exit_status)
        report_error("task %u exited with exit code %u", exit->rank, exit->exit_status);
    else if (settings->verbose)
        report_note("task %u has ended", exit->rank);
}

static void tell_warning(void *context, const char *text)
{
    if (!((const struct settings *)context)->quiet)
        report_warning("%s", text);
}

static int attach(struct settings *settings, const StepGranted *granted, struct arena *arena)
{
    Plan plan = PLAN__INIT;
    struct session_setup setup = {
        granted, &plan, true, {.task_ended = tell_of_end, .warning = tell_warning}, settings};
    struct err err;
    if (make_plan(settings, granted->step, arena, &plan, &err))
        return slurm_report_failure(NULL, &err);
    if (settings->verbose)
        report_note("attaching to %u tasks through %s", layout_task_count(granted->step),
                    granted->step->shares[0]->node);
    struct joining_end end = {0};
    if (joining_run(&setup, CALL_PATIENCE_S, &end, &err))
        return slurm_report_failure(NULL, &err);
    int signal = end.signal ? end.signal : (int)end.outcome.signal;
    return signal ? SIGNAL_STATUS_BASE + signal : (int)end.outcome.exit_status;
}

static enum err_code read_name(char **words, int count, struct arena *arena, struct step_name *name,
                               struct err *err)
{
    if (count == 1)
        TRY(joining_read_name(words[0], arena, name, err));
    if (count != 1 || !name->has_step)
        return err_set(err, ERR_INVALID, "name one step, as JOB.STEP; squeue --steps lists them");
    return ERR_NONE;
}

int sattach_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct err err;
    int first = 0;
    int status = 0;
    if (options_parse(&options, argc, argv, &settings, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&settings.common, &options, "[OPTION]... JOB.STEP", &status))
        return status;
    AUTO_ARENA struct arena arena = {0};
    struct step_name name = {0};
    if (read_name(argv + first, argc - first, &arena, &name, &err))
        return slurm_report_usage(&err);
    StepGranted *granted = NULL;
    if (joining_join(name, &arena, &granted, &err))
        return slurm_report_failure("Could not get job step info", &err);
    if (!settings.layout)
        return attach(&settings, granted, &arena);
    print_layout(granted->step);
    return EXIT_SUCCESS;
}
