/* qsub.c - submits a script or a command. The usual path looks up no user and makes one call. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/say.h"
#include "cli/batch.h"
#include "cli/sge/common.h"
#include "cli/sge/details.h"
#include "cli/sge/qsub_wait.h"
#include "cli/sge/submission.h"
#include "dialect/sge/paths.h"

#define SYNOPSIS "[SCRIPT|- [ARGUMENT]...]"

struct qsub {
    struct q_command *command;
    struct sge_options options;
    struct sge_list operands;
    struct buf text; /* of a script that is made for a command */
};

static void qsub_free(struct qsub *qsub)
{
    buf_free(&qsub->text);
}

static int load_script(struct qsub *qsub)
{
    const struct q_script *script = &qsub->command->script;
    struct err err;
    if (q_load_script(qsub->command, qsub->operands.count ? *qsub->operands.items : NULL, &err)) {
        say_to(stderr, "Unable to read script file because of error: %s", err.message);
        return SGE_EXIT_NO_SCRIPT;
    }
    if (!script->path && script->text.len == 0) {
        say_to(stderr, "Unable to read script file because of error: no input read from stdin");
        return SGE_EXIT_NO_INPUT;
    }
    if (script->text.len == 0)
        err_fill(&err, ERR_INVALID, "job rejected: no script in your request: %s is empty",
                 script->label);
    else if (script->text.len > strlen(script->text.data) && *script->text.data != '#')
        err_fill(&err, ERR_INVALID, "%s is not a script; to run a program, give -b y",
                 script->label);
    else
        return EXIT_SUCCESS;
    return sge_reject(&err);
}

/* The command line says where the script is, yet it beats the script, so it is read twice. */
static int read_options(struct qsub *qsub)
{
    struct q_command *command = qsub->command;
    struct sge_options *options = &qsub->options;
    struct err err;
    if (sge_read_defaults(command, SGE_QSUB, options, &err) ||
        sge_read_arguments(command, options, &qsub->operands, &err))
        return sge_refuse_options(&err);
    if (options->help)
        return EXIT_SUCCESS;
    if (options->binary == SGE_YES) {
        err_fill(&err, ERR_UNSUPPORTED, "command required for a binary job");
        return qsub->operands.count ? EXIT_SUCCESS : sge_refuse_options(&err);
    }
    int status = load_script(qsub);
    if (status)
        return status;
    const char *prefix = options->prefix ? options->prefix : SGE_PREFIX;
    if (sge_read_defaults(command, SGE_QSUB, options, &err) ||
        sge_read_directives(options, &command->script.text, command->script.label, prefix, &err) ||
        sge_read_arguments(command, options, &qsub->operands, &err))
        return sge_refuse_options(&err);
    options->binary = SGE_NO;
    return EXIT_SUCCESS;
}

static void add_payload(struct qsub *qsub, Submit *submit)
{
    struct arena *arena = &qsub->command->arena;
    Batch *batch = submit->request->batch;
    const struct buf *script = &qsub->text;
    size_t first_argument = qsub->operands.count;
    if (qsub->options.binary != SGE_YES) {
        script = &qsub->command->script.text;
        first_argument = 1;
        /* A shell that Grid Engine starts for a script is a login shell. */
        batch->login = *batch->interpreter || strncmp(buf_text(script), "#!", 2) != 0;
    } else if (qsub->options.through_shell == SGE_NO) {
        buf_add_text(&qsub->text, "#!/bin/sh\nexec \"$@\"\n");
        batch->interpreter = "";
        first_argument = 0;
    } else {
        buf_printf(&qsub->text, "%s\n", sge_list_join(&qsub->operands, " ", arena));
    }
    AUTO_BUF struct buf environment = {0};
    sge_export(&qsub->options, environ, &environment);
    size_t count = qsub->operands.count - LESSER(first_argument, qsub->operands.count);
    batch_add_payload(submit, &environment, count ? qsub->operands.items + first_argument : NULL,
                      count, arena);
    submit->payload->script = (ProtobufCBinaryData){script->len, (uint8_t *)script->data};
}

static void describe_command(const struct qsub *qsub, Batch *batch)
{
    struct arena *arena = &qsub->command->arena;
    const char *path = qsub->command->script.path;
    if (qsub->options.binary == SGE_YES)
        path = arena_strndup(arena, *qsub->operands.items, strcspn(*qsub->operands.items, " "));
    else if (path)
        path = sge_own_path(path, batch->submit_folder, arena);
    else
        return;
    batch_describe_command(batch, path, qsub->operands.items + 1, qsub->operands.count - 1, arena);
}

static void show_id(const struct sge_options *options, uint64_t id, const char *name)
{
    const struct sge_range *range = &options->range;
    AUTO_FREE char *text =
        range->tasks ? xasprintf("%" PRIu64 ".%u-%u:%u", id, range->first, range->last, range->step)
                     : xasprintf("%" PRIu64, id);
    if (options->terse)
        puts(text);
    else
        say_to(stdout, "Your job%s %s (\"%s\") has been submitted", range->tasks ? "-array" : "",
               text, name);
}

static int submit_job(struct qsub *qsub)
{
    struct q_command *command = qsub->command;
    struct sge_options *options = &qsub->options;
    const char *name = options->binary == SGE_YES
                           ? sge_command_name(*qsub->operands.items, &command->arena)
                           : command->script.job_name;
    Submit *submit = NULL;
    Submitted *submitted = NULL;
    struct err err;
    if (sge_prepare(command, options, name, &submit, &err))
        return sge_reject(&err);
    describe_command(qsub, submit->request->batch);
    add_payload(qsub, submit);
    if (options->only_shows) {
        sge_show_request(submit, &command->arena);
        return EXIT_SUCCESS;
    }
    if (q_submit(command, submit, &submitted, &err))
        return sge_reject(&err);
    if (submit->test_only) {
        puts("verification: found suitable queue(s)");
        return EXIT_SUCCESS;
    }
    show_id(options, submitted->job_id, submit->request->name);
    return qsub_wait(options, submitted->job_id, &command->arena);
}

int sge_qsub(struct q_command *command)
{
    __attribute__((cleanup(qsub_free))) struct qsub qsub = {command};
    command->dialect = DIALECT__GRID_ENGINE;
    command->may_be_grid_engine = command->may_be_other_pbs = false;
    int status = read_options(&qsub);
    if (status)
        return status;
    if (!qsub.options.help)
        return submit_job(&qsub);
    sge_show_help(&qsub.options.reading.table, SYNOPSIS);
    return EXIT_SUCCESS;
}
