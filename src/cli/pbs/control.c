/* control.c - qdel, qhold, qrls, qsig and qrerun, which each do one thing to the jobs named. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/indexset.h"
#include "base/signal_name.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/pbs/common.h"
#include "cli/q_choice.h"

struct control {
    struct pbs_common common;
    ActOnJobs act;
    const char *tasks;
    bool ended_is_done; /* a job that has ended is no failure */
};

#define AT(member) offsetof(struct control, member)
#define TASKS_OPTION \
    { \
        NULL, 't', "TASKS", set_tasks, 0, "only these tasks of an array (Torque)" \
    }

static enum err_code set_tasks(void *settings, UNUSED const struct option_spec *option,
                               const char *value, struct err *err)
{
    AUTO_INDEXSET struct indexset checked = {0};
    ((struct control *)settings)->tasks = value;
    return indexset_parse(&checked, value, err);
}

/* Pro tells a job that has ended, however long ago, from one that never was. */
static void look_in_history(struct q_command *command, JobRef *job, struct err *err)
{
    JobFilter *filter = job_filter_new(job, &command->arena);
    JobList *jobs = NULL;
    struct err unreported;
    if (command->dialect == DIALECT__PBS_PRO &&
        !pbs_list_history(command, filter, 0, &jobs, &unreported) && jobs->n_jobs)
        err_fill(err, ERR_JOB_ENDED, "it is in the history");
}

static enum err_code act_on_own(struct q_command *command, const struct control *control,
                                struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    filter.uids = &(uint32_t){getuid()};
    filter.n_uids = 1;
    ActOnJobs act = control->act;
    act.filter = &filter;
    Acted *acted = NULL;
    return call_act_on_jobs(&act, &command->arena, &acted, err);
}

static enum err_code act_on(struct q_command *command, const struct control *control,
                            const char *operand, struct err *err)
{
    if (strcasecmp(operand, "all") == 0 && control->act.action == JOB_ACTION__CANCEL)
        return control->tasks ? err_set(err, ERR_INVALID, "-t takes an array, and not all jobs")
                              : act_on_own(command, control, err);
    JobRef *job = NULL;
    TRY(pbs_read_id(command, operand, &job, err));
    if (control->tasks && !*job->tasks)
        job->tasks = arena_strdup(&command->arena, control->tasks);
    enum err_code code = pbs_act(command, &control->act, job, err);
    if (code == ERR_NO_SUCH_JOB)
        look_in_history(command, job, err);
    return !code || (err->code == ERR_JOB_ENDED && control->ended_is_done) ? ERR_NONE : err->code;
}

static int run(struct q_command *command, const struct option_spec *rows, size_t count,
               JobAction action)
{
    struct control control = {.act = ACT_ON_JOBS__INIT};
    control.act.action = action;
    control.act.signal = SIGTERM;
    control.act.signal_target = SIGNAL_TARGET__EVERY_PROCESS;
    struct pbs_syntax syntax = {&(struct option_table){rows, count}, "[OPTION]... JOB...", true};
    int status = EXIT_SUCCESS;
    struct err err;
    for (char **operand = pbs_begin(command, &syntax, &control, &control.common, &status);
         operand && *operand; operand++)
        if (act_on(command, &control, *operand, &err))
            status = pbs_fail(command, &err, *operand);
    return status;
}

int pbs_qdel(struct q_command *command)
{
    static const struct option_spec rows[] = {
        {NULL, 'a', .help = "qdel never waits for a job to end", .support = OPTION_IGNORED},
        {NULL, 'b', "SECONDS", .help = "qdel waits a minute for the controller",
         .support = OPTION_IGNORED},
        {NULL, 'm', "MESSAGE", .help = "no mail is sent for a deletion", .support = OPTION_IGNORED},
        {NULL, 'p', .help = "a job whose node is silent ends when the node is given up",
         .support = OPTION_IGNORED},
        TASKS_OPTION,
        {NULL, 'W', "force", .help = "a job is always killed 30 seconds after it is told to stop",
         .support = OPTION_IGNORED},
        {NULL, 'x', NULL, option_set_flag, AT(ended_is_done),
         "a job that has ended is no failure (Pro)"},
        PBS_COMMON_OPTIONS(struct control),
    };
    return run(command, rows, COUNT_OF(rows), JOB_ACTION__CANCEL);
}

static enum err_code set_hold(void *settings, UNUSED const struct option_spec *option,
                              const char *value, struct err *err)
{
    ActOnJobs *act = &((struct control *)settings)->act;
    if (!*value || value[strspn(value, "uos")])
        return err_set(err, ERR_INVALID, "-h: '%.60s' is not made of the letters u, o and s",
                       value);
    if (act->action == JOB_ACTION__USER_HOLD && strpbrk(value, "os"))
        act->action = JOB_ACTION__HOLD;
    return ERR_NONE;
}

static const struct option_spec hold_rows[] = {
    {NULL, 'h', "u|o|s", set_hold, 0, "the user's hold, or one that only staff can lift"},
    TASKS_OPTION,
    PBS_COMMON_OPTIONS(struct control),
};

int pbs_qhold(struct q_command *command)
{
    return run(command, hold_rows, COUNT_OF(hold_rows), JOB_ACTION__USER_HOLD);
}

int pbs_qrls(struct q_command *command)
{
    return run(command, hold_rows, COUNT_OF(hold_rows), JOB_ACTION__RELEASE);
}

static enum err_code set_signal(void *settings, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    ActOnJobs *act = &((struct control *)settings)->act;
    if (strcmp(value, "suspend") == 0 || strcmp(value, "admin-suspend") == 0)
        act->action = JOB_ACTION__SUSPEND;
    else if (strcmp(value, "resume") == 0 || strcmp(value, "admin-resume") == 0)
        act->action = JOB_ACTION__RESUME;
    else
        return signal_parse(strcasecmp(value, "SIGNULL") == 0 ? "0" : value, &act->signal, err);
    return ERR_NONE;
}

static int qsig(struct q_command *command)
{
    static const struct option_spec rows[] = {
        {NULL, 's', "SIGNAL", set_signal, 0,
         "a name or number, suspend or resume; by default TERM"},
        PBS_COMMON_OPTIONS(struct control),
    };
    return run(command, rows, COUNT_OF(rows), JOB_ACTION__SIGNAL);
}

int qsig_main(int argc, char **argv)
{
    return q_run_pbs(argc, argv, qsig);
}

static int qrerun(struct q_command *command)
{
    static const struct option_spec rows[] = {PBS_COMMON_OPTIONS(struct control)};
    return run(command, rows, COUNT_OF(rows), JOB_ACTION__REQUEUE);
}

int qrerun_main(int argc, char **argv)
{
    return q_run_pbs(argc, argv, qrerun);
}
