#include "cli/q_choice.h"

#include "cli/report.h"
#include "dialect/directives.h"
#include "model/dialect_names.h"

static void q_command_free(struct q_command *command)
{
    buf_free(&command->script.text);
    arena_free(&command->arena);
}

#define AUTO_Q_COMMAND __attribute__((cleanup(q_command_free)))

/* The user's choice holds if it is among the `dialects`. If not, and there are several, the
 * command is left to follow the site. */
static enum err_code choose(struct q_command *command, unsigned dialects, struct err *err)
{
    const char *name = getenv(DIALECT_VARIABLE);
    Dialect chosen = DIALECT__SLURM;
    if (name && *name && dialect_parse_name(name, &chosen, err))
        return err_prefix(err, DIALECT_VARIABLE);
    if (dialects & 1U << chosen)
        dialects = 1U << chosen;
    command->dialect = (Dialect)__builtin_ctz(dialects);
    command->may_be_other_pbs = (dialects & Q_PBS) == Q_PBS;
    command->may_be_grid_engine = dialects & Q_PBS && dialects & Q_GRID_ENGINE;
    return ERR_NONE;
}

int q_choose_and_run(int argc, char **argv, q_evidence_fn *look, q_fn *pbs, q_fn *sge)
{
    AUTO_Q_COMMAND struct q_command command = {.argc = argc, argv};
    struct q_evidence evidence = look ? look(argv + 1) : (struct q_evidence){Q_PBS};
    struct err err;
    if (choose(&command, evidence.dialects, &err))
        return report_failure(&err);
    bool needs_no_cluster = argc == 2 && argv[1][0] == '-' && argv[1][1] == '-';
    if (q_settle_dialect(&command, &err) && !needs_no_cluster)
        return report_failure(&err);
    return command.dialect == DIALECT__GRID_ENGINE ? sge(&command) : pbs(&command);
}

int q_run_pbs(int argc, char **argv, q_fn *pbs)
{
    return q_choose_and_run(argc, argv, NULL, pbs, pbs);
}

/* A script that cannot be read is left for the dialect to report. */
static enum err_code look_at_script(struct q_command *command, struct q_evidence *evidence,
                                    struct err *err)
{
    if (q_load_script(command, evidence->operand, err))
        return command->script.path ? ERR_NONE : err->code;
    bool has_pbs = directives_find(&command->script.text, "#PBS", false);
    bool has_grid_engine = directives_find(&command->script.text, "#$", !has_pbs);
    if (has_pbs != has_grid_engine)
        evidence->dialects = has_pbs ? Q_PBS : Q_GRID_ENGINE;
    return ERR_NONE;
}

int q_choose_and_submit(int argc, char **argv, unsigned among, q_fn *pbs, q_fn *sge)
{
    AUTO_Q_COMMAND struct q_command command = {.argc = argc, argv};
    struct q_evidence evidence = q_evidence_of_qsub(argv + 1);
    evidence.dialects = evidence.dialects & among ? evidence.dialects & among : among;
    struct err err;
    if (evidence.dialects == Q_ANY && !evidence.asks_for_help &&
        look_at_script(&command, &evidence, &err))
        return report_failure(&err);
    if (evidence.dialects == Q_ANY && evidence.has_bare_resource)
        evidence.dialects = Q_GRID_ENGINE;
    if (choose(&command, evidence.dialects, &err))
        return report_failure(&err);
    int status = command.dialect == DIALECT__GRID_ENGINE ? Q_TRY_GRID_ENGINE : pbs(&command);
    return status == Q_TRY_GRID_ENGINE ? sge(&command) : status;
}
