#include "cli/pbs/interactive.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/strlist.h"
#include "cli/allocation.h"
#include "cli/pbs/common.h"
#include "cli/plain_step.h"
#include "dialect/pbs/values.h"
#include "dialect/shell.h"
#include "model/software.h"
#include "tree/x_server.h"

/* `allocation` is first, since it is what the callback is given. */
struct interactive_job {
    struct allocation allocation;
    const char *server;
};

static void say(const struct interactive_job *session, const char *before, const char *after)
{
    AUTO_BUF struct buf id = {0};
    pbs_format_id(&id, session->allocation.job_id, NULL, session->server);
    printf("%sjob %s %s\n", before, id.data, after);
    fflush(stdout);
}

static void on_queued(const struct allocation *allocation)
{
    say((const struct interactive_job *)allocation, "qsub: waiting for ", "to start");
}

static char **command_of(const struct pbs_request *request, const Job *job, struct arena *arena)
{
    const struct pbs_options *options = request->options;
    char *shell =
        *job->request->batch->interpreter ? job->request->batch->interpreter : shell_of_owner(job);
    if (options->command)
        return options->command;
    if (!pbs_setting(options, "run_script") || !options->operand_count)
        return software_prepend(arena, &shell, 1, (char *[]){NULL});
    AUTO_BUF struct buf line = {0};
    const char *first = options->operands[0];
    if (*first != '/' && access(first, X_OK) == 0)
        buf_add_text(&line, "\"$PBS_O_WORKDIR\"/");
    strings_join(&line, options->operands, options->operand_count, " ");
    return software_prepend(arena, &shell, 1,
                            (char *[]){"-c", arena_strdup(arena, line.data), NULL});
}

static char **with_terminal(ProtobufCBinaryData sent, struct arena *arena)
{
    struct variables variables = {arena};
    variables_append_strings(&variables, (char *)sent.data, sent.len);
    const char *terminal = getenv("TERM");
    variables_default(&variables, "TERM", terminal ? terminal : "");
    return variables_vector(&variables);
}

static int run_shell(struct q_command *command, const struct pbs_request *request, const Job *job,
                     ProtobufCBinaryData sent)
{
    struct arena *arena = &command->arena;
    AUTO_FREE char *program_folder = paths_program_folder();
    struct plain_step step = {
        .job_id = job->id,
        .dialect = command->dialect,
        .nodes = job->placement->shares[0]->node,
        .command = shell_wrap_in_login(job, command_of(request, job, arena), sent, NULL,
                                       program_folder, arena),
        .folder = job->request->batch->work_folder,
        .environment = with_terminal(sent, arena),
        .fresh_environment = true,
        .manner = job->request->batch,
        .hides_statuses = true,
        .has_input = true,
        .pty = isatty(STDIN_FILENO),
        .x11 = pbs_setting(request->options, "forward_x11"),
        .ends_job = true,
    };
    return plain_step_run(&step, arena);
}

int pbs_run_interactively(struct q_command *command, struct pbs_request *request)
{
    struct interactive_job session = {
        {&command->arena, ALLOCATION_WAITS_FOR_EVER, .is_quiet = true, .on_queued = on_queued}};
    struct err err;
    if (q_settle_dialect(command, &err) || q_cluster_name(command, &session.server, &err))
        return pbs_fail(command, &err, NULL);
    struct x_server display;
    if (pbs_setting(request->options, "forward_x11") && x_server_find(&display, &err))
        return pbs_fail(command, &err, NULL);
    Submit *submit = request->submit;
    ProtobufCBinaryData sent = submit->payload->environment;
    submit->payload = NULL;
    submit->request->batch->dialect = command->dialect;
    int status = EXIT_FAILURE;
    if (allocation_obtain(&session.allocation, submit, "the job did not start")) {
        say(&session, "qsub: ", "ready\n");
        status = run_shell(command, request, session.allocation.job, sent);
        say(&session, "\nqsub: ", "completed");
    }
    allocation_leave(&session.allocation);
    return status;
}
