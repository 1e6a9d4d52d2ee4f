/* pbsdsh.c - pbsdsh and pbs_tmrsh, which run commands on the nodes of the job that they are in. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/strlist.h"
#include "cli/commands.h"
#include "cli/pbs/common.h"
#include "cli/plain_step.h"
#include "cli/report.h"
#include "dialect/pbs/job.h"
#include "dialect/shell.h"
#include "model/limits.h"

struct pbsdsh {
    struct pbs_common common;
    struct q_command command;
    const Job *job;
    const char **lines; /* of the node file */
    size_t line_count;
    const char *copies;
    const char *line;
    const char *host;
    bool one_a_node;
    bool in_turn;
    bool verbose;
    bool has_no_input;
    bool flag; /* of options that only say what is so anyway */
};

#define AT(member) offsetof(struct pbsdsh, member)

static void add_lines(void *context, const char *node, uint64_t lines)
{
    struct pbsdsh *pbsdsh = context;
    for (uint64_t i = 0; i < lines && pbsdsh->line_count <= LIMIT_STEP_TASKS; i++)
        ARENA_PUSH(&pbsdsh->command.arena, pbsdsh->lines, pbsdsh->line_count, node);
}

/* A host may be named with its domain. */
static enum err_code find_node(const Job *job, const char *host, const char **node, struct err *err)
{
    for (int pass = 0; pass < 2; pass++) {
        size_t length = pass ? strcspn(host, ".") : strlen(host);
        for (size_t i = 0; i < job->placement->n_shares; i++) {
            *node = job->placement->shares[i]->node;
            if (strncmp(*node, host, length) == 0 &&
                (!(*node)[length] || (pass && (*node)[length] == '.')))
                return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "%.80s is not a node of job %" PRIu64, host, job->id);
}

/* Leaves a line for each task. */
static enum err_code choose_nodes(struct pbsdsh *pbsdsh, struct err *err)
{
    uint64_t id = dialect_enclosing_job();
    if (!id)
        return err_set(err, ERR_INVALID, "not executing under PBS: it is for use inside a job");
    TRY(plain_step_find_job(id, &pbsdsh->command.arena, &pbsdsh->job, err));
    const Placement *placement = pbsdsh->job->placement;
    if (pbsdsh->host) {
        const char *node = NULL;
        TRY(find_node(pbsdsh->job, pbsdsh->host, &node, err));
        add_lines(pbsdsh, node, 1);
        return ERR_NONE;
    }
    if (!pbsdsh->one_a_node)
        pbs_list_node_file(pbsdsh->job, add_lines, pbsdsh);
    for (size_t i = 0, none = !pbsdsh->line_count; none && i < placement->n_shares; i++)
        add_lines(pbsdsh, placement->shares[i]->node, 1);
    size_t count = pbsdsh->line_count;
    int64_t number = 0;
    if (count == 0)
        return err_set(err, ERR_JOB_NOT_RUNNING, "the job has no nodes");
    if (pbsdsh->line) {
        TRY(number_parse(pbsdsh->line, 0, INT32_MAX, &number, err));
        pbsdsh->lines += (size_t)number % count;
        pbsdsh->line_count = 1;
    } else if (pbsdsh->copies) {
        TRY(number_parse(pbsdsh->copies, 1, LIMIT_STEP_TASKS, &number, err));
        for (size_t i = count; i < (size_t)number; i++)
            add_lines(pbsdsh, pbsdsh->lines[i % count], 1);
        pbsdsh->line_count = (size_t)number;
    }
    return ERR_NONE;
}

static int run_on(struct pbsdsh *pbsdsh, size_t first, size_t count, char **command, bool is_shell)
{
    struct arena *arena = &pbsdsh->command.arena;
    AUTO_BUF struct buf nodes = {0};
    strings_join(&nodes, (char *const *)pbsdsh->lines + first, count, ",");
    const Batch *batch = pbsdsh->job->request->batch;
    if (pbsdsh->verbose)
        report_note("starting %zu task%s on %s", count, count == 1 ? "" : "s", nodes.data);
    size_t line = pbsdsh->line ? strtoul(pbsdsh->line, NULL, 10) : first;
    setenv(PBS_FIRST_TASK_VARIABLE, arena_printf(arena, "%zu", line), true);
    struct plain_step step = {pbsdsh->job->id,
                              DIALECT__TORQUE,
                              nodes.data,
                              command,
                              batch->work_folder,
                              .environment = environ,
                              .manner = batch,
                              .hides_statuses = is_shell,
                              .has_input = is_shell && !pbsdsh->has_no_input};
    return plain_step_run(&step, arena);
}

static int run_pbsdsh(struct pbsdsh *pbsdsh)
{
    static const struct option_spec rows[] = {
        {NULL, 'c', "COUNT", option_set_text, AT(copies),
         "run that many, and not one for each line of the node file"},
        {NULL, 'e', "NAMES", option_set_flag, AT(flag), "pass these variables, as all are anyway"},
        {NULL, 'E', NULL, option_set_flag, AT(flag), "pass all variables, as is so anyway"},
        {NULL, 'h', "HOST", option_set_text, AT(host), "run one, on that node"},
        {NULL, 'n', "LINE", option_set_text, AT(line),
         "run one, on that line's node, counted from 0"},
        {NULL, 'o', NULL, option_set_flag, AT(flag), "bring the output here, as is so anyway"},
        {NULL, 's', NULL, option_set_flag, AT(in_turn), "run them one after another"},
        {NULL, 'u', NULL, option_set_flag, AT(one_a_node), "run one on each node"},
        {NULL, 'v', NULL, option_set_flag, AT(verbose), "say what is started"},
        PBS_COMMON_OPTIONS(struct pbsdsh),
    };
    static const struct option_table table = {rows, COUNT_OF(rows), .stops_at_operand = true};
    static const struct pbs_syntax syntax = {&table, "[OPTION]... [--] COMMAND [ARGUMENT]...",
                                             true};
    int status = EXIT_SUCCESS;
    struct err err;
    char **command = pbs_begin(&pbsdsh->command, &syntax, pbsdsh, &pbsdsh->common, &status);
    if (!command)
        return status;
    if (choose_nodes(pbsdsh, &err))
        return pbs_fail(&pbsdsh->command, &err, NULL);
    size_t together = pbsdsh->in_turn ? 1 : pbsdsh->line_count;
    for (size_t first = 0; first < pbsdsh->line_count; first += together) {
        int own = run_on(pbsdsh, first, together, command, false);
        status = GREATER(status, own);
    }
    return status;
}

/* As rsh and ssh do, it takes options on either side of the host, and has a shell read the rest. */
static int run_remote_shell(struct pbsdsh *pbsdsh)
{
    static const struct option_spec rows[] = {
        {NULL, 'l', "USER", option_set_flag, AT(flag), "the user, who is always the job's owner"},
        {NULL, 'n', NULL, option_set_flag, AT(has_no_input), "give the command no input"},
        {NULL, 'q', NULL, option_set_flag, AT(flag),
         "be quiet and forward no X11, as is so anyway"},
        {NULL, 'x'},
        PBS_COMMON_OPTIONS(struct pbsdsh),
    };
    static const struct option_table table = {rows, COUNT_OF(rows), .stops_at_operand = true};
    static const struct pbs_syntax syntax = {&table, "HOST [-l USER] [-n] COMMAND...", true};
    struct q_command *command = &pbsdsh->command;
    int status = EXIT_SUCCESS;
    char **words = pbs_begin(command, &syntax, pbsdsh, &pbsdsh->common, &status);
    if (!words)
        return status;
    pbsdsh->host = *words;
    command->argc -= (int)(words - command->argv);
    command->argv = words;
    words = pbs_begin(command, &syntax, pbsdsh, &pbsdsh->common, &status);
    if (!words)
        return status;
    struct err err;
    if (choose_nodes(pbsdsh, &err))
        return pbs_fail(command, &err, NULL);
    AUTO_BUF struct buf line = {0};
    strings_join(&line, words, (size_t)(command->argv + command->argc - words), " ");
    return run_on(pbsdsh, 0, 1, (char *[]){shell_of_owner(pbsdsh->job), "-c", line.data, NULL},
                  true);
}

static int run(int argc, char **argv, int (*command)(struct pbsdsh *))
{
    struct pbsdsh pbsdsh = {.command = {.argc = argc, argv, DIALECT__TORQUE}};
    int status = command(&pbsdsh);
    arena_free(&pbsdsh.command.arena);
    return status;
}

int pbsdsh_main(int argc, char **argv)
{
    return run(argc, argv, run_pbsdsh);
}

int pbs_tmrsh_main(int argc, char **argv)
{
    return run(argc, argv, run_remote_shell);
}
