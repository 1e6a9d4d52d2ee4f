#include "cli/job_command.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/number.h"
#include "cli/batch.h"
#include "cli/calls.h"
#include "cli/embedding.h"
#include "cli/report.h"
#include "dialect/slurm/components.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/option_rows.h"
#include "dialect/slurm/step_request.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/client.h"
#include "tree/x_server.h"

static bool is_colon(const char *word)
{
    return word && strcmp(word, ":") == 0;
}

/* Of srun, each component may have a command. Of the others, it comes after the last. */
static size_t count_operands(enum slurm_command which, char **words)
{
    size_t count = 0;
    while (words[count] &&
           !(is_colon(words[count]) && (count == 0 || (which == SLURM_SRUN && words[count + 1]))))
        count++;
    return count;
}

/* `words` ends with NULL, and its first is the program's name. Gives the colon after the component,
 * or NULL. */
static enum err_code read_component(struct job_command *command, enum slurm_command which,
                                    char **words, size_t count, char ***colon, struct err *err)
{
    int first = 0;
    TRY(options_parse(&command->table, (int)count, words, command, &first, err));
    slurm_notice_single_dashes(&command->options, &command->table, words, (size_t)first);
    size_t operand_count = count_operands(which, words + first);
    char **end = words + first + operand_count;
    *colon = *end ? end : NULL;
    char **operands = words + first;
    if (*colon) {
        operands = arena_copy(&command->arena, operands, (operand_count + 1) * sizeof *operands);
        operands[operand_count] = NULL;
    }
    ARENA_PUSH(&command->arena, command->commands, command->command_count, operands);
    if (command->operand_count == 0) {
        command->operands = operands;
        command->operand_count = operand_count;
    }
    return ERR_NONE;
}

static enum err_code read_command_line(struct job_command *command, enum slurm_command which,
                                       struct err *err)
{
    char **colon = NULL;
    TRY(read_component(command, which, command->words, command->word_count, &colon, err));
    while (colon) {
        size_t count = command->word_count - (size_t)(colon - command->words);
        char *separator = *colon;
        char **words = colon;
        TRY(slurm_turn_to_component(&command->options, command->command_count, err));
        *words = command->words[0];
        enum err_code code = read_component(command, which, words, count, &colon, err);
        *words = separator;
        TRY(code);
    }
    slurm_turn_to_first(&command->options);
    return ERR_NONE;
}

char **job_command_of(const struct job_command *command, size_t component)
{
    for (size_t i = component; i < command->command_count; i++)
        if (*command->commands[i])
            return command->commands[i];
    while (component > 0 && !*command->commands[component])
        component--;
    return command->commands[component];
}

enum err_code job_command_begin(struct job_command *command, enum slurm_command which, int argc,
                                char **argv, struct err *err)
{
    static const struct option_spec rows[] = {
        SLURM_COMMON_OPTIONS(struct job_command, 'h'),
        {"clusters", .environment = "SBATCH_CLUSTERS"},
    };
    command->options.arena = &command->arena;
    command->options.layer = SLURM_FROM_COMMAND_LINE;
    command->words = argv;
    command->word_count = (size_t)argc;
    command->table =
        slurm_command_table(which, &(struct option_table){rows, COUNT_OF(rows)}, &command->arena);
    TRY(read_command_line(command, which, err));
    return slurm_share_options(&command->options, err);
}

/* The common options know no layers, so a variable is kept from changing the cluster here. */
enum err_code job_command_read_variables(struct job_command *command, struct err *err)
{
    const char *clusters = command->common.clusters;
    command->options.layer = SLURM_FROM_ENVIRONMENT;
    for (size_t i = 0; i < slurm_component_count(&command->options); i++) {
        TRY(slurm_turn_to_component(&command->options, i, err));
        TRY(options_read_environment(&command->table, command->words[0], command, err));
    }
    slurm_turn_to_first(&command->options);
    if (clusters)
        command->common.clusters = clusters;
    return ERR_NONE;
}

int job_command_refuse(struct job_command *command, const struct err *err)
{
    report_notices(command->options.notices, command->options.notice_count);
    if (err->code == ERR_UNSUPPORTED) {
        report_error("%s", err->message);
        return EXIT_FAILURE;
    }
    slurm_report_usage(err);
    return SLURM_EXIT_BAD_OPTION;
}

enum err_code job_command_open_request(struct job_command *command, struct slurm_request *request,
                                       struct err *err)
{
    request->options = &command->options;
    request->now_ms = clock_wall_ms();
    char *folder = NULL;
    TRY(batch_find_folder(&command->arena, &folder, err));
    request->folder = folder;
    return ERR_NONE;
}

void job_command_describe(struct job_command *command, JobRequest *job, const char *name)
{
    if (!*job->name)
        job->name = arena_strndup(&command->arena, name, LIMIT_NAME_BYTES);
    batch_describe_submitter(&command->arena, command->words, command->word_count, job->batch);
}

void job_command_leave_for_steps(const struct job_command *command)
{
    for (enum slurm_option option = 0; option < SLURM_OPT_COUNT; option++) {
        const char *entry = slurm_option_rows[option].for_steps;
        if (!entry || !slurm_option_given(&command->options, option))
            continue;
        size_t length = strcspn(entry, "=");
        AUTO_FREE char *name = xstrndup(entry, length);
        const char *value = slurm_option_value(&command->options, option);
        setenv(name, value ? value : entry + length + 1, true);
    }
}

enum err_code job_command_read_x11(const struct job_command *command, X11Nodes *nodes,
                                   struct err *err)
{
    struct x_server server;
    TRY(slurm_read_x11(&command->options, nodes, err));
    return *nodes ? x_server_find(&server, err) : ERR_NONE;
}

enum err_code job_command_set_up_allocation(struct job_command *command,
                                            struct allocation *allocation, struct err *err)
{
    const struct slurm_job_options *options = &command->options;
    allocation->arena = &command->arena;
    allocation->is_quiet = slurm_option_given(options, SLURM_OPT_QUIET);
    allocation->patience_s =
        slurm_option_given(options, SLURM_OPT_IMMEDIATE) ? 0 : ALLOCATION_WAITS_FOR_EVER;
    const char *value = slurm_option_value(options, SLURM_OPT_IMMEDIATE);
    if (value && *value && number_parse(value, 0, INT32_MAX, &allocation->patience_s, err))
        return err_prefix(err, "Invalid --immediate specification");
    return ERR_NONE;
}

void job_command_show_options(struct job_command *command)
{
    report_notices(command->options.notices, command->options.notice_count);
    if (!slurm_option_given(&command->options, SLURM_OPT_VERBOSE))
        return;
    for (size_t i = 0; i < SLURM_OPT_COUNT; i++) {
        const struct slurm_setting *setting = &command->options.settings[i];
        if (setting->layer)
            report_note("--%s%s%s (%s)", setting->option->name, setting->value ? "=" : "",
                        setting->value ? setting->value : "",
                        setting->origin ? setting->origin : "command line");
    }
}

int job_command_reject(const struct slurm_request *request, const char *context,
                       const struct err *err)
{
    slurm_report_failure(slurm_error_phrase(err->code) ? context : NULL, err);
    return request->exit_status ? request->exit_status : EXIT_FAILURE;
}

static void show_forecast(const Submitted *forecast)
{
    const Placement *placement = forecast->placement;
    AUTO_BUF struct buf when = {0};
    slurm_format_instant(&when, forecast->start_ms, "Unknown");
    uint64_t cpus = 0;
    for (size_t i = 0; placement && i < placement->n_shares; i++)
        cpus += placement->shares[i]->cpus;
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, placement);
    report_note("Job %" PRIu64 " to start at %s using %" PRIu64
                " processors on nodes %s in partition %s",
                forecast->job_id, buf_text(&when), cpus, buf_text(&nodes),
                placement ? placement->partition : "");
}

enum err_code job_command_submit(struct job_command *command, Submit *submit, uint64_t *job_id,
                                 struct err *err)
{
    Submitted *answer = NULL;
    TRY(call_submit(submit, &command->arena, &answer, err));
    report_notices(answer->notices, answer->n_notices);
    if (submit->test_only && !embedding_in_force())
        show_forecast(answer);
    *job_id = answer->job_id;
    return ERR_NONE;
}
