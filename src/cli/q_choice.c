#include "cli/q_choice.h"

#include "cli/report.h"
#include "model/dialect_names.h"

static void q_command_free(struct q_command *command)
{
    buf_free(&command->script.text);
    arena_free(&command->arena);
}

static enum err_code choose(struct q_command *command, struct err *err)
{
    const char *name = getenv(DIALECT_VARIABLE);
    if (name && *name)
        return dialect_parse_name(name, &command->dialect, err) ? err_prefix(err, DIALECT_VARIABLE)
                                                                : ERR_NONE;
    command->may_be_other_pbs = command->may_be_grid_engine = true;
    return q_settle_dialect(command, err);
}

int q_choose_and_run(int argc, char **argv, q_fn *pbs, q_fn *sge)
{
    __attribute__((cleanup(q_command_free))) struct q_command command = {.argc = argc, argv};
    struct err err;
    if (choose(&command, &err)) {
        report_error("%s", err.message);
        return EXIT_FAILURE;
    }
    return sge && command.dialect == DIALECT__GRID_ENGINE ? sge(&command) : pbs(&command);
}

int q_choose_and_submit(int argc, char **argv, q_fn *pbs, q_fn *sge)
{
    return q_choose_and_run(argc, argv, pbs, sge);
}
