/* qsub.c - PBS's qsub. The usual path looks up no user, loads no time zone, and makes one call. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/number.h"
#include "base/script.h"
#include "base/text.h"
#include "cli/batch.h"
#include "cli/calls.h"
#include "cli/embedding.h"
#include "cli/pbs/common.h"
#include "cli/pbs/followers.h"
#include "cli/pbs/interactive.h"
#include "cli/report.h"
#include "dialect/pbs/errors.h"
#include "dialect/pbs/export.h"
#include "dialect/pbs/values.h"
#include "model/limits.h"
#include "model/wire.h"

#define SYNOPSIS "[OPTION]... [SCRIPT | -- COMMAND [ARGUMENT]...]"

struct qsub {
    struct q_command *command;
    struct pbs_options options;
    struct pbs_request request;
    bool has_script; /* and so perhaps directives */
};

static enum err_code check_operands(const struct pbs_options *options, struct err *err)
{
    if (options->command && (!*options->command || options->operand_count))
        return err_set(err, ERR_INVALID, "-- takes a command, in place of a script");
    if (options->operand_count > 1 && !pbs_setting(options, "run_script"))
        return err_set(err, ERR_INVALID,
                       "a PBS script takes its arguments by -F \"%.40s...\", or variables by -v",
                       options->operands[1]);
    return ERR_NONE;
}

static enum err_code read_script(struct qsub *qsub, struct err *err)
{
    struct pbs_options *options = &qsub->options;
    const struct q_script *script = &qsub->command->script;
    bool interactive = pbs_setting(options, "interactive");
    qsub->has_script = !options->command && (!interactive || options->operand_count) &&
                       !(interactive && pbs_setting(options, "run_script"));
    if (!qsub->has_script)
        return ERR_NONE;
    TRY(q_load_script(qsub->command, options->operands[0], err));
    size_t stray = script_find_crlf(&script->text);
    if (stray)
        notices_add(&options->notices, "%s:%zu: " SCRIPT_STRAY_CRLF, script->label, stray);
    const char *prefix = pbs_value(options, "prefix");
    return pbs_read_directives(options, &script->text, script->label,
                               prefix ? prefix : getenv("PBS_DPREFIX"), err);
}

/* A #! line below blank ones still counts. */
static enum err_code add_script(struct qsub *qsub, Payload *payload, struct err *err)
{
    static char runs_command[] = "#!/bin/sh\nexec \"$@\"\n";
    const struct q_script *script = &qsub->command->script;
    Batch *batch = qsub->request.submit->request->batch;
    if (!qsub->has_script) {
        payload->script = (ProtobufCBinaryData){strlen(runs_command), (uint8_t *)runs_command};
        batch->interpreter = "";
        return ERR_NONE;
    }
    size_t start = strspn(buf_text(&script->text), " \t\r\n");
    if (start == script->text.len)
        return err_set(err, ERR_INVALID, "the script is empty: %s has no command", script->label);
    if (text_starts_with(script->text.data, "\177ELF"))
        return err_set(err, ERR_INVALID, "%s is a program, not a script; use qsub -- %s",
                       script->label, script->label);
    start = text_starts_with(script->text.data + start, "#!") ? start : 0;
    payload->script =
        (ProtobufCBinaryData){script->text.len - start, (uint8_t *)script->text.data + start};
    return ERR_NONE;
}

static enum err_code add_payload(struct qsub *qsub, struct err *err)
{
    struct q_command *command = qsub->command;
    struct pbs_request *request = &qsub->request;
    Submit *submit = request->submit;
    AUTO_BUF struct buf environment = {0};
    TRY(pbs_export(request, environ, submit->request->batch->submit_host,
                   command->dialect == DIALECT__TORQUE, &environment, err));
    char **words = NULL;
    size_t count = 0;
    for (char **word = qsub->options.command; word && *word; word++)
        ARENA_PUSH(&command->arena, words, count, *word);
    for (size_t i = 0; i < request->argument_count; i++)
        ARENA_PUSH(&command->arena, words, count, request->arguments[i]);
    batch_add_payload(submit, &environment, words, count, &command->arena);
    return submit->request->interactive ? ERR_NONE : add_script(qsub, submit->payload, err);
}

static void describe_script(struct qsub *qsub)
{
    struct arena *arena = &qsub->command->arena;
    const struct q_script *script = &qsub->command->script;
    JobRequest *job = qsub->request.submit->request;
    if (!*job->name)
        job->name =
            arena_strndup(arena, qsub->has_script ? script->job_name : "STDIN", LIMIT_NAME_BYTES);
    const char *path = qsub->has_script ? script->path : NULL;
    if (path && *path != '/')
        path = arena_printf(arena, "%s/%s", job->batch->submit_folder, path);
    if (qsub->options.command)
        path = *qsub->options.command;
    if (path)
        batch_describe_command(job->batch, path, NULL, 0, arena);
}

/* By getent, since a program that is linked statically cannot look up names. */
static enum err_code find_group(const char *name, uint32_t *gid, struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int reader = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t pid = 0;
    errno = posix_spawnp(&pid, "getent", &actions, NULL,
                         (char *[]){"getent", "group", "--", (char *)name, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    io_close(&ends[1]);
    if (!pid)
        return err_sys(err, "cannot run getent to look up the group %.60s", name);
    AUTO_BUF struct buf entry = {0};
    enum err_code code = io_read_all(reader, "the group", LIMIT_ENVIRONMENT_BYTES, &entry, err);
    waitpid(pid, NULL, 0);
    TRY(code);
    const char *field = strchr(buf_text(&entry), ':');
    field = field ? strchr(field + 1, ':') : NULL;
    uint64_t number = 0;
    if (!field++ || !number_scan(&field, &number))
        return err_set(err, ERR_INVALID, "Bad GID for job execution: there is no group %.60s",
                       name);
    *gid = (uint32_t)number;
    return ERR_NONE;
}

/* To Torque, -P from root names a user to run as. The job must not run as root instead. */
static enum err_code refuse_proxy(struct qsub *qsub, struct err *err)
{
    const struct pbs_setting *project = pbs_setting(&qsub->options, "project");
    if (!project || project->layer != PBS_FROM_COMMAND_LINE || geteuid() != 0)
        return ERR_NONE;
    TRY(q_settle_dialect(qsub->command, err));
    if (qsub->command->dialect != DIALECT__TORQUE)
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "-P cannot submit as another user: use runuser for that, or -A for an account");
}

static enum err_code prepare(struct qsub *qsub, struct err *err)
{
    struct q_command *command = qsub->command;
    struct pbs_request *request = &qsub->request;
    TRY(read_script(qsub, err));
    Dialect shown = pbs_flavour(&qsub->options, DIALECT__SLURM);
    if (shown != DIALECT__SLURM) {
        command->dialect = shown;
        command->may_be_other_pbs = false;
    }
    Batch submitter = BATCH__INIT;
    TRY(q_describe(command, &submitter, err));
    *request = (struct pbs_request){&qsub->options, clock_wall_ms(), submitter.submit_folder};
    TRY(pbs_build_request(request, err));
    TRY(refuse_proxy(qsub, err));
    if (request->submit->request->interactive && embedding_in_force())
        return err_set(err, ERR_UNSUPPORTED, "-I: an interactive job needs a terminal");
    Batch *batch = request->submit->request->batch;
    batch->dialect = command->dialect;
    batch->submit_folder = submitter.submit_folder;
    batch->submit_host = submitter.submit_host;
    batch->submit_line = submitter.submit_line;
    batch->umask = request->has_umask ? batch->umask : submitter.umask;
    describe_script(qsub);
    if (request->server)
        TRY(pbs_check_server(command, request->server, err));
    request->submit->has_gid = request->group != NULL;
    if (request->group)
        TRY(find_group(request->group, &request->submit->gid, err));
    TRY(pbs_check_followers(command, &request->depend, err));
    return add_payload(qsub, err);
}

static int await_end(struct q_command *command, uint64_t job_id)
{
    JobRef *job = job_ref_new(job_id, &command->arena);
    Waited *waited = NULL;
    struct err err;
    if (call_wait_for_jobs(&job, 1, NULL, &command->arena, &waited, &err))
        return pbs_fail(command, &err, NULL);
    const Job *worst = waited->worst;
    int status = 0;
    if (worst && *worst->explanation)
        report_note("job %" PRIu64 ": %s", job_id, worst->explanation);
    if (worst && (!pbs_exit_status(command->dialect, worst, &status) || !worst->outcome)) {
        report_note("job %" PRIu64 " ended before it could run", job_id);
        return PBS_EXIT_NEVER_RAN;
    }
    return worst && !(status & UINT8_MAX) ? EXIT_FAILURE : status & UINT8_MAX;
}

static void show_notices(const struct qsub *qsub)
{
    report_notices(qsub->options.notices.items, qsub->options.notices.count);
}

/* What PBS cannot read may be Grid Engine's. With no cluster to ask, PBS's error is the news. */
static bool is_grid_engines(struct q_command *command)
{
    struct err unreported;
    if (command->may_be_grid_engine && q_settle_dialect(command, &unreported))
        return false;
    return command->dialect == DIALECT__GRID_ENGINE;
}

static int submit(struct qsub *qsub)
{
    struct q_command *command = qsub->command;
    struct pbs_request *request = &qsub->request;
    Submitted *submitted = NULL;
    struct err err;
    enum err_code code = q_submit(command, request->submit, &submitted, &err);
    if (command->dialect == DIALECT__GRID_ENGINE)
        return Q_TRY_GRID_ENGINE;
    show_notices(qsub);
    if (code)
        return pbs_fail(command, &err, NULL);
    if (request->submit->test_only)
        return EXIT_SUCCESS;
    AUTO_BUF struct buf id = {0};
    pbs_format_id(&id, submitted->job_id, *request->submit->array_tasks ? "" : NULL,
                  submitted->cluster);
    if (!pbs_setting(&qsub->options, "quiet"))
        puts(id.data);
    if (pbs_add_followers(command, &request->depend, submitted->job_id, &err))
        return pbs_fail(command, &err, NULL);
    return request->blocks && embedding_allows_waiting() ? await_end(command, submitted->job_id)
                                                         : EXIT_SUCCESS;
}

int pbs_qsub(struct q_command *command)
{
    struct qsub qsub = {command, {{&command->arena}}};
    struct pbs_options *options = &qsub.options;
    const struct pbs_syntax syntax = {&options->table, SYNOPSIS, .describes_job = true};
    struct err err;
    if (pbs_read_command_line(options, command->argc, command->argv, &err) ||
        check_operands(options, &err))
        return is_grid_engines(command) ? Q_TRY_GRID_ENGINE : pbs_refuse_usage(&syntax, &err);
    if (options->wants_version && q_settle_dialect(command, &err) == ERR_NONE &&
        command->dialect == DIALECT__GRID_ENGINE)
        return Q_TRY_GRID_ENGINE;
    if (pbs_answer_questions(command, &syntax,
                             (struct pbs_common){options->wants_help, options->wants_version}))
        return EXIT_SUCCESS;
    enum err_code code = prepare(&qsub, &err);
    bool interactive = !code && qsub.request.submit->request->interactive;
    if ((code || interactive) ? is_grid_engines(command) : command->dialect == DIALECT__GRID_ENGINE)
        return Q_TRY_GRID_ENGINE;
    if (!code && !interactive)
        return submit(&qsub);
    show_notices(&qsub);
    return code ? pbs_fail(command, &err, NULL) : pbs_run_interactively(command, &qsub.request);
}
