/* qrsh.c - qrsh and qlogin: one command or shell, as a step of a job. With -inherit that is the job
 * around it, which is how MPI launchers start their daemons. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/say.h"
#include "cli/allocation.h"
#include "cli/commands.h"
#include "cli/plain_step.h"
#include "cli/report.h"
#include "cli/sge/common.h"
#include "cli/sge/details.h"
#include "cli/sge/submission.h"
#include "dialect/dialect.h"
#include "dialect/sge/record.h"
#include "dialect/shell.h"
#include "model/software.h"

enum {
    START_PATIENCE_S = 5
};

struct qrsh {
    struct q_command command;
    struct sge_options options;
    struct sge_list words; /* of the command; none for a login */
    const char *host;      /* with -inherit */

    struct allocation allocation;
    uint64_t job_id; /* with -inherit */
};

static void qrsh_free(struct qrsh *qrsh)
{
    allocation_leave(&qrsh->allocation);
    arena_free(&qrsh->command.arena);
}

/* Only of what was typed: the defaults are written for qsub. */
static void warn_of_batch_options(const struct sge_options *typed)
{
    const struct {
        bool is_given;
        char letter;
    } streams[] = {{*typed->batch.input, 'i'},
                   {*typed->batch.output, 'o'},
                   {*typed->batch.error, 'e'},
                   {*sge_attribute(&typed->request, SGE_JOINED), 'j'}};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i].is_given)
            report_warning("-%c is ignored: an interactive job has this command's streams",
                           streams[i].letter);
    if (*typed->batch.interpreter)
        report_warning("-S is ignored: an interactive job has your login shell");
}

/* Defaults are for new jobs, so -inherit does without them. */
static enum err_code read_options(struct qrsh *qrsh, enum sge_command which, struct err *err)
{
    struct sge_options *options = &qrsh->options;
    sge_options_begin(options, which, clock_wall_ms(), &qrsh->command.arena);
    TRY(sge_read_arguments(&qrsh->command, options, &qrsh->words, err));
    warn_of_batch_options(options);
    if (options->inherit || options->help)
        return ERR_NONE;
    TRY(sge_read_defaults(&qrsh->command, which, options, err));
    options->binary = SGE_UNSAID;
    options->range = (struct sge_range){0};
    options->submit.array_throttle = 0;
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
    qrsh->job_id = dialect_enclosing_job();
    if (!qrsh->job_id && !(number && number_scan(&number, &qrsh->job_id)))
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
    qrsh->allocation.patience_s =
        options->now == SGE_NO ? ALLOCATION_WAITS_FOR_EVER : START_PATIENCE_S;
    const char *failure = arena_printf(arena, "Your \"%s\" request could not be scheduled",
                                       is_qlogin ? "qlogin" : "qrsh");
    *status = EXIT_FAILURE;
    if (!allocation_obtain(&qrsh->allocation, submit, failure))
        return false;
    uint64_t id = qrsh->allocation.job_id;
    if (is_qlogin || options->verbose) {
        say_to(stdout, "Your job %" PRIu64 " (\"%s\") has been submitted", id,
               submit->request->name);
        fflush(stdout);
        say_to(stderr, "Your interactive job %" PRIu64 " has been successfully scheduled.", id);
    }
    return true;
}

static char **command_of(struct qrsh *qrsh, const Job *job)
{
    struct arena *arena = &qrsh->command.arena;
    char *shell = shell_of_owner(job);
    char *nothing[] = {NULL};
    if (qrsh->words.count == 0)
        return software_prepend(arena, (char *[]){shell, "-l"}, 2, nothing);
    if (qrsh->options.no_shell)
        return software_prepend(arena, qrsh->words.items, qrsh->words.count, nothing);
    return software_prepend(arena, (char *[]){shell, "-c", sge_list_join(&qrsh->words, " ", arena)},
                            3, nothing);
}

static int run_step(struct qrsh *qrsh, const Job *job)
{
    const struct sge_options *options = &qrsh->options;
    AUTO_BUF struct buf sent = {0};
    sge_export(options, environ, &sent);
    struct variables variables = {&qrsh->command.arena};
    variables_append_strings(&variables, sent.data, sent.len);
    const char *terminal = getenv("TERM");
    variables_default(&variables, "TERM", terminal ? terminal : "");
    if (options->display)
        variables_set(&variables, "DISPLAY", options->display);
    AUTO_FREE char *folder = options->inherit ? getcwd(NULL, 0) : NULL;
    bool wants_terminal = options->pty ? options->pty == SGE_YES : qrsh->words.count == 0;
    struct plain_step step = {
        .job_id = job->id,
        .dialect = DIALECT__GRID_ENGINE,
        .nodes = qrsh->host ? qrsh->host : job->placement->shares[0]->node,
        .command = command_of(qrsh, job),
        .folder = folder ? folder : job->request->batch->work_folder,
        .environment = variables_vector(&variables),
        .fresh_environment = true,
        .manner = job->request->batch,
        .hides_statuses = true,
        .has_input = !options->no_stdin,
        .pty = wants_terminal && isatty(STDIN_FILENO),
        .ends_job = !options->inherit,
    };
    return plain_step_run(&step, &qrsh->command.arena);
}

static int run(enum sge_command which, int argc, char **argv)
{
    __attribute__((cleanup(qrsh_free))) struct qrsh qrsh = {
        .command = {.argc = argc, .argv = argv, .dialect = DIALECT__GRID_ENGINE},
        .allocation = {&qrsh.command.arena, .is_quiet = true},
    };
    struct err err;
    if (read_options(&qrsh, which, &err))
        return sge_refuse_options(&err);
    if (qrsh.options.help) {
        sge_show_help(&qrsh.options.reading.table,
                      which == SGE_QRSH ? "[COMMAND [ARGUMENT]...]" : NULL);
        return EXIT_SUCCESS;
    }
    int status = EXIT_SUCCESS;
    if (!qrsh.options.inherit && !obtain_job(&qrsh, &status))
        return status;
    const Job *job = qrsh.allocation.job;
    if (qrsh.options.inherit && (find_own_job(&qrsh, &err) ||
                                 plain_step_find_job(qrsh.job_id, &qrsh.command.arena, &job, &err)))
        return report_failure(&err);
    return run_step(&qrsh, job);
}

int qrsh_main(int argc, char **argv)
{
    return run(SGE_QRSH, argc, argv);
}

int qlogin_main(int argc, char **argv)
{
    return run(SGE_QLOGIN, argc, argv);
}
