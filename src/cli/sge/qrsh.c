/* qrsh.c - qrsh and qlogin: one command or shell, as a step of a job. With -inherit that is the job
 * around it, which is how MPI launchers start their daemons. The rest is srun's machinery. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "cli/allocation.h"
#include "cli/commands.h"
#include "cli/sge/common.h"
#include "cli/sge/details.h"
#include "cli/sge/submission.h"
#include "cli/srun_drive.h"
#include "dialect/dialect.h"
#include "dialect/slurm/multi_prog.h"
#include "model/wire.h"
#include "net/client.h"

#define START_PATIENCE_S "5"

struct qrsh {
    struct q_command command;
    struct sge_options options;
    struct sge_list words; /* of the command; none for a login */
    const char *host;      /* with -inherit */
    struct job_command as_srun;
    struct allocation allocation;
    struct slurm_step_request step;
    StepGranted *granted;
    struct attendance *attendance; /* of the step */
    struct buf environment;
};

static void qrsh_free(struct qrsh *qrsh)
{
    attendance_end(qrsh->attendance);
    allocation_leave(&qrsh->allocation);
    buf_free(&qrsh->environment);
    arena_free(&qrsh->as_srun.arena);
    arena_free(&qrsh->command.arena);
}

static void set_srun_option(struct qrsh *qrsh, enum slurm_option option, const char *value)
{
    qrsh->as_srun.options.settings[option] =
        (struct slurm_setting){.layer = SLURM_FROM_COMMAND_LINE, .value = value};
}

/* Defaults are for new jobs, so -inherit does without them. */
static enum err_code read_options(struct qrsh *qrsh, enum sge_command which, struct err *err)
{
    struct sge_options *options = &qrsh->options;
    sge_options_begin(options, which, clock_wall_ms(), &qrsh->command.arena);
    TRY(sge_read_arguments(&qrsh->command, options, &qrsh->words, err));
    if (options->inherit || options->help)
        return ERR_NONE;
    TRY(sge_read_defaults(&qrsh->command, which, options, err));
    options->binary = SGE_UNSAID;
    options->range = (struct sge_range){0};
    options->throttle = 0;
    TRY(sge_read_arguments(&qrsh->command, options, &qrsh->words, err));
    if (which == SGE_QLOGIN && qrsh->words.count > 0)
        return err_set(err, ERR_UNSUPPORTED, "qlogin takes no command; qrsh does");
    if (options->binary == SGE_NO)
        return err_set(err, ERR_UNSUPPORTED, "-b n is not supported: qsub -sync y runs a script");
    return ERR_NONE;
}

static enum err_code find_own_job(struct qrsh *qrsh, struct err *err)
{
    const char *number = getenv("JOB_ID");
    qrsh->step.job_id = dialect_enclosing_job();
    if (!qrsh->step.job_id && !(number && number_scan(&number, &qrsh->step.job_id)))
        return err_set(err, ERR_INVALID,
                       "\"qrsh\" called with option \"-inherit\", but \"JOB_ID\" not set in "
                       "environment");
    if (qrsh->words.count < 2)
        return err_set(err, ERR_INVALID, "-inherit takes a host and a command");
    qrsh->host = *qrsh->words.items++;
    qrsh->words.count--;
    return ERR_NONE;
}

/* Gives a status to exit with, unless the job runs. */
static bool obtain_job(struct qrsh *qrsh, int *status)
{
    struct sge_options *options = &qrsh->options;
    struct arena *arena = &qrsh->command.arena;
    bool is_qlogin = options->reading.command == SGE_QLOGIN;
    const char *name = qrsh->words.count ? sge_command_name(*qrsh->words.items, arena)
                       : is_qlogin       ? "QLOGIN"
                                         : "QRLOGIN";
    Submit *submit = NULL;
    Submitted *submitted = NULL;
    struct err err;
    *status = EXIT_SUCCESS;
    if (sge_prepare(&qrsh->command, options, name, &submit, &err)) {
        *status = sge_reject(&err);
        return false;
    }
    submit->request->interactive = true;
    if (options->only_shows) {
        sge_show_request(submit, arena);
        return false;
    }
    if (submit->test_only) {
        if (q_submit(&qrsh->command, submit, &submitted, &err))
            *status = sge_reject(&err);
        else
            puts("verification: found suitable queue(s)");
        return false;
    }
    if (options->now != SGE_NO)
        set_srun_option(qrsh, SLURM_OPT_IMMEDIATE, START_PATIENCE_S);
    const char *failure = arena_printf(arena, "Your \"%s\" request could not be scheduled",
                                       is_qlogin ? "qlogin" : "qrsh");
    *status = EXIT_FAILURE;
    if (!allocation_obtain(&qrsh->allocation, submit, failure))
        return false;
    uint64_t id = qrsh->step.job_id = qrsh->allocation.job_id;
    if (is_qlogin || options->verbose) {
        sge_say(stdout, "Your job %" PRIu64 " (\"%s\") has been submitted", id,
                submit->request->name);
        fflush(stdout);
        sge_say(stderr, "Your interactive job %" PRIu64 " has been successfully scheduled.", id);
    }
    return true;
}

static enum err_code create_step(struct qrsh *qrsh, struct err *err)
{
    struct arena *arena = &qrsh->command.arena;
    StepRequest *request = wire_new(arena, &step_request__descriptor);
    request->name = qrsh->host ? "qrsh" : qrsh->allocation.job->request->name;
    request->launcher = true;
    request->required_nodes =
        qrsh->host ? (char *)qrsh->host : qrsh->allocation.job->placement->shares[0]->node;
    request->chunk = wire_new(arena, &chunk__descriptor);
    request->chunk->tasks = 1;
    CreateStep create = CREATE_STEP__INIT;
    create.job_id = qrsh->step.job_id;
    create.request = request;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_CREATE_STEP;
    call.create_step = &create;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    qrsh->granted = reply->step_granted;
    Attend attend = ATTEND__INIT;
    attend.job_id = qrsh->granted->step->job_id;
    attend.has_step = true;
    attend.step = qrsh->granted->step->id;
    return attendance_begin(&attend, &qrsh->attendance, err);
}

static Program *make_program(struct qrsh *qrsh)
{
    struct arena *arena = &qrsh->command.arena;
    char *shell = *qrsh->granted->job->owner->shell ? qrsh->granted->job->owner->shell : "/bin/sh";
    char *login[] = {shell, "-l", NULL};
    char *through_shell[] = {shell, "-c", sge_command_text(&qrsh->words, arena), NULL};
    char **plain = arena_alloc(arena, (qrsh->words.count + 1) * sizeof *plain);
    for (size_t i = 0; i < qrsh->words.count; i++)
        plain[i] = qrsh->words.items[i];
    Program *program = wire_new(arena, &program__descriptor);
    multi_prog_add_words(program,
                         qrsh->words.count == 0   ? login
                         : qrsh->options.no_shell ? plain
                                                  : through_shell,
                         arena);
    return program;
}

static void make_plan(struct qrsh *qrsh)
{
    struct arena *arena = &qrsh->command.arena;
    const struct sge_options *options = &qrsh->options;
    const Batch *batch = qrsh->granted->job->request->batch;
    Plan *plan = qrsh->step.plan = wire_new(arena, &plan__descriptor);
    Program *program = make_program(qrsh);
    ARENA_PUSH(arena, plan->programs, plan->n_programs, program);
    AUTO_FREE char *folder = options->inherit ? getcwd(NULL, 0) : NULL;
    plan->work_folder = arena_strdup(arena, folder ? folder : batch->work_folder);
    plan->dialect = DIALECT__GRID_ENGINE;
    plan->umask = batch->umask;
    plan->limits = batch->limits;
    plan->n_limits = batch->n_limits;
    plan->mpi = "none";
    plan->unbuffered = plan->fresh_environment = true;
    bool wants_terminal = options->pty ? options->pty == SGE_YES : qrsh->words.count == 0;
    plan->pty = wants_terminal && isatty(STDIN_FILENO);
    if (options->no_stdin) {
        plan->input = wire_new(arena, &redirect__descriptor);
        plan->input->kind = REDIRECT_KIND__REDIRECT_NONE;
    }
    const char *const passed[][2] = {{"TERM", getenv("TERM")}, {"DISPLAY", options->display}};
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (passed[i][1])
            ARENA_PUSH(arena, plan->variables, plan->n_variables,
                       arena_printf(arena, "%s=%s", passed[i][0], passed[i][1]));
    sge_export(options, environ, &qrsh->environment);
    plan->environment =
        (ProtobufCBinaryData){qrsh->environment.len, (uint8_t *)qrsh->environment.data};
}

static int run(enum sge_command which, int argc, char **argv)
{
    __attribute__((cleanup(qrsh_free))) struct qrsh qrsh = {
        .command = {.argc = argc, .argv = argv, .dialect = DIALECT__GRID_ENGINE},
        .allocation.command = &qrsh.as_srun,
        .step = {.job.options = &qrsh.as_srun.options, .hides_statuses = true},
    };
    struct err err;
    if (read_options(&qrsh, which, &err))
        return sge_refuse_options(&err);
    if (qrsh.options.help) {
        sge_show_help(&qrsh.options.reading.table,
                      which == SGE_QRSH ? "[COMMAND [ARGUMENT]...]" : NULL);
        return EXIT_SUCCESS;
    }
    set_srun_option(&qrsh, SLURM_OPT_QUIET, NULL);
    set_srun_option(&qrsh, SLURM_OPT_QUIT_ON_INTERRUPT, NULL);
    int status = EXIT_SUCCESS;
    if (!qrsh.options.inherit && !obtain_job(&qrsh, &status))
        return status;
    if ((qrsh.options.inherit && find_own_job(&qrsh, &err)) || create_step(&qrsh, &err))
        return sge_fail(&err);
    make_plan(&qrsh);
    return srun_drive(&qrsh.step, qrsh.granted, qrsh.attendance, !qrsh.options.inherit);
}

int qrsh_main(int argc, char **argv)
{
    return run(SGE_QRSH, argc, argv);
}

int qlogin_main(int argc, char **argv)
{
    return run(SGE_QLOGIN, argc, argv);
}
