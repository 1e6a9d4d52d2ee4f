/* salloc.c - holds a job for as long as a command runs on this host. */
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/signal_name.h"
#include "cli/allocation.h"
#include "cli/commands.h"
#include "cli/job_command.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "cli/slurm/salloc_child.h"
#include "dialect/slurm/components.h"
#include "dialect/slurm/environment.h"
#include "model/job.h"

#define SYNOPSIS "[OPTION]... [COMMAND [ARGUMENT]...]"
#define ALLOCATION_FAILED "Job submit/allocate failed"

enum {
    LONG_WAIT_MS = 10000 /* worth a bell */
};

struct salloc {
    struct job_command command;
    struct slurm_request request;
    struct allocation allocation;
    const char *cluster;
    uint32_t kill_signal; /* of --kill-command, if it names one */
    struct child child;
    bool is_revoked;
};

static void salloc_free(struct salloc *salloc)
{
    allocation_leave(&salloc->allocation);
    arena_free(&salloc->command.arena);
}

static bool is_given(const struct salloc *salloc, enum slurm_option option)
{
    return slurm_option_given(&salloc->command.options, option);
}

static enum err_code prepare(struct salloc *salloc, struct err *err)
{
    struct job_command *command = &salloc->command;
    TRY(job_command_read_x11(&salloc->command, &(X11Nodes){0}, err));
    TRY(job_command_open_request(command, &salloc->request, err));
    TRY(slurm_build_components(&salloc->request, err));
    TRY(job_command_set_up_allocation(command, &salloc->allocation, err));
    const char *signal = slurm_option_value(&command->options, SLURM_OPT_KILL_COMMAND);
    if (signal && signal_parse(signal, &salloc->kill_signal, err))
        return err_prefix(err, "Invalid --kill-command specification");
    JobRequest *job = salloc->request.submit->request;
    job->untied = is_given(salloc, SLURM_OPT_NO_SHELL);
    if (job->untied && command->operand_count)
        return err_set(err, ERR_INVALID, "--no-shell runs no command, but '%.60s' is given",
                       command->operands[0]);
    job_command_describe(command, job, job->untied ? "no-shell" : "interactive");
    if (is_given(salloc, SLURM_OPT_CHDIR) && chdir(job->batch->work_folder) < 0)
        return err_sys(err, "cannot enter the working directory %s", job->batch->work_folder);
    return job->untied ? ERR_NONE : slurm_cluster_name(&command->arena, &salloc->cluster, err);
}

static void ring_bell(const struct salloc *salloc)
{
    const struct option_spec *choice = salloc->command.options.settings[SLURM_OPT_BELL].option;
    bool rings =
        choice ? strcmp(choice->name, "bell") == 0 : salloc->allocation.waited_ms > LONG_WAIT_MS;
    if (rings && isatty(STDOUT_FILENO))
        dprintf(STDOUT_FILENO, "\a");
}

static enum err_code start_command(struct salloc *salloc, const sigset_t *mask, struct err *err)
{
    struct job_command *command = &salloc->command;
    const Job *job = salloc->allocation.job;
    struct variables variables = {&command->arena};
    job_command_leave_for_steps(command);
    allocation_fill_variables(job, salloc->cluster, &variables);
    if (is_given(salloc, SLURM_OPT_CHDIR))
        environment_set_working_folder(&variables, job->request->batch->work_folder);
    char *shell[] = {getenv("SHELL"), NULL};
    if (!shell[0] || !*shell[0])
        shell[0] = *job->owner->shell ? job->owner->shell : "/bin/sh";
    return child_start(&salloc->child, command->operand_count ? command->operands : shell,
                       variables_vector(&variables), mask, err);
}

static void read_news(struct salloc *salloc)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf cause = {0};
    News *news = NULL;
    struct err err;
    if (attendance_read(salloc->allocation.attendance, &arena, &news, &err))
        buf_printf(&cause, "is no longer known: %s", err.message);
    else if (news && !allocation_explain_end(&cause, news->job) &&
             job_state_is_final(news->job->state))
        buf_add_text(&cause, "has ended");
    if (!cause.len || salloc->is_revoked)
        return;
    salloc->is_revoked = true;
    report_note("Job allocation %" PRIu64 " has been revoked.", salloc->allocation.job_id);
    report_note("Job %" PRIu64 " %s", salloc->allocation.job_id, cause.data);
    int usual = salloc->child.has_terminal ? SIGHUP : SIGTERM;
    if (is_given(salloc, SLURM_OPT_KILL_COMMAND))
        child_signal(&salloc->child, salloc->kill_signal ? (int)salloc->kill_signal : usual);
}

/* Gives its wait status. A hang-up ends the wait, and counts as the command's own. */
static int await_command(struct salloc *salloc, int signals)
{
    for (int status = 0;;) {
        struct pollfd watched[] = {{attendance_fd(salloc->allocation.attendance), POLLIN},
                                   {signals, POLLIN}};
        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents)
            read_news(salloc);
        int signal = signals_next(signals);
        if (signal == SIGCHLD && child_has_ended(&salloc->child, &status))
            return status;
        if (signal == SIGTERM || signal == SIGHUP)
            child_signal(&salloc->child, signal);
        if (signal == SIGHUP)
            return W_EXITCODE(0, SIGHUP);
    }
}

static void relinquish(const struct salloc *salloc, int status)
{
    if (salloc->is_revoked)
        return;
    if (!is_given(salloc, SLURM_OPT_QUIET))
        report_note("Relinquishing job allocation %" PRIu64, salloc->allocation.job_id);
    Outcome outcome = OUTCOME__INIT;
    outcome.exit_status = WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
    outcome.signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
    Finish finish = FINISH__INIT;
    finish.job_id = salloc->allocation.job_id;
    finish.outcome = &outcome;
    allocation_finish(&finish);
}

/* The signals by which a person leaves a shell are no failure, as in Slurm. */
static int exit_status_of(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    int signal = WTERMSIG(status);
    bool is_leaving =
        signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGKILL;
    return is_leaving ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_command(struct salloc *salloc)
{
    struct signals signals = {-1};
    struct err err;
    int status = W_EXITCODE(allocation_error_status(EXIT_FAILURE), 0);
    if (signals_catch(
            &signals,
            (int[]){SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, 0},
            &err) ||
        start_command(salloc, &signals.before, &err))
        report_error("%s", err.message);
    else
        status = await_command(salloc, signals.fd);
    relinquish(salloc, status);
    signals_release(&signals, true);
    return exit_status_of(status);
}

int salloc_main(int argc, char **argv)
{
    __attribute__((cleanup(salloc_free))) struct salloc salloc = {.allocation.announces_pending =
                                                                      true};
    struct job_command *command = &salloc.command;
    struct err err;
    int status = EXIT_SUCCESS;
    if (job_command_begin(command, SLURM_SALLOC, argc, argv, &err) ||
        job_command_read_variables(command, &err))
        return allocation_error_status(job_command_refuse(command, &err));
    if (slurm_common_finishes(&command->common, &command->table, SYNOPSIS, &status))
        return status;
    enum err_code code = prepare(&salloc, &err);
    job_command_show_options(command);
    if (code)
        return allocation_error_status(
            job_command_reject(&salloc.request, ALLOCATION_FAILED, &err));
    if (!allocation_obtain(&salloc.allocation, salloc.request.submit, ALLOCATION_FAILED))
        return salloc.allocation.exit_status;
    if (!is_given(&salloc, SLURM_OPT_QUIET))
        report_note("Granted job allocation %" PRIu64, salloc.allocation.job_id);
    ring_bell(&salloc);
    return is_given(&salloc, SLURM_OPT_NO_SHELL) ? EXIT_SUCCESS : run_command(&salloc);
}
