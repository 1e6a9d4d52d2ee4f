#include "cli/q_command.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/script.h"
#include "cli/batch.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "model/limits.h"

static enum err_code read_script(struct q_script *script, struct err *err)
{
    if (!script->path)
        return io_read_all(STDIN_FILENO, "the script", LIMIT_SCRIPT_BYTES, &script->text, err);
    AUTO_CLOSE int fd = open(script->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, "cannot read the script file %s", script->path);
    return io_read_all(fd, script->path, LIMIT_SCRIPT_BYTES, &script->text, err);
}

enum err_code q_load_script(struct q_command *command, const char *operand, struct err *err)
{
    struct q_script *script = &command->script;
    const char *path = operand && strcmp(operand, "-") != 0 ? operand : NULL;
    if (script->label && (path ? script->path && strcmp(path, script->path) == 0 : !script->path))
        return ERR_NONE;
    buf_free(&script->text);
    *script = (struct q_script){.path = path, .job_name = path ? basename(path) : "STDIN"};
    const char *label = path ? path : "stdin";
    TRY(read_script(script, err));
    if (script_clean(&script->text, err))
        return err_prefix(err, "%s", label);
    script->label = label;
    return ERR_NONE;
}

enum err_code q_describe(struct q_command *command, Batch *batch, struct err *err)
{
    TRY(batch_find_folder(&command->arena, &batch->submit_folder, err));
    batch->dialect = command->dialect;
    batch_describe_submitter(&command->arena, command->argv, (size_t)command->argc, batch);
    return ERR_NONE;
}

static void follow_site(struct q_command *command, Dialect site)
{
    if (site == DIALECT__GRID_ENGINE ? command->may_be_grid_engine : command->may_be_other_pbs)
        command->dialect = site;
    command->may_be_grid_engine = command->may_be_other_pbs = false;
}

enum err_code q_submit(struct q_command *command, Submit *submit, Submitted **submitted,
                       struct err *err)
{
    submit->either_pbs = command->may_be_other_pbs;
    submit->unless_grid_engine = command->may_be_grid_engine;
    Submitted *answer = NULL;
    TRY(call_submit(submit, &command->arena, &answer, err));
    *submitted = answer;
    command->cluster = answer->cluster;
    follow_site(command, answer->site_dialect);
    report_notices(answer->notices, answer->n_notices);
    return ERR_NONE;
}

static enum err_code ask_site(struct q_command *command, struct err *err)
{
    Health *health = NULL;
    TRY(call_ping(&command->arena, &health, err));
    command->cluster = health->cluster;
    follow_site(command, health->dialect);
    return ERR_NONE;
}

enum err_code q_cluster_name(struct q_command *command, const char **name, struct err *err)
{
    if (!command->cluster)
        TRY(ask_site(command, err));
    *name = command->cluster;
    return ERR_NONE;
}

enum err_code q_settle_dialect(struct q_command *command, struct err *err)
{
    return command->may_be_other_pbs || command->may_be_grid_engine ? ask_site(command, err)
                                                                    : ERR_NONE;
}
