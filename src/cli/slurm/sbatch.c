/* sbatch.c - submits a batch script. Tools run it thousands of times, so the usual path looks up
 * no user, loads no time zone, and makes one call. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/embedding.h"
#include "cli/job_command.h"
#include "cli/report.h"
#include "cli/slurm/sbatch_script.h"
#include "dialect/slurm/components.h"
#include "dialect/slurm/export.h"
#include "model/limits.h"
#include "model/wire.h"

#define SYNOPSIS "[OPTION]... [SCRIPT [ARGUMENT]...]"
#define SUBMISSION_FAILED "Batch job submission failed"

struct sbatch {
    struct job_command command;
    struct sbatch_script script;
    struct buf environment;
    const char *cluster; /* only if --clusters is given */
};

static void sbatch_free(struct sbatch *sbatch)
{
    buf_free(&sbatch->script.text);
    buf_free(&sbatch->environment);
    arena_free(&sbatch->command.arena);
}

/* The common options know no layers, so the script is kept from changing the cluster here. */
static enum err_code read_directives(struct sbatch *sbatch, struct err *err)
{
    struct job_command *command = &sbatch->command;
    const char *clusters = command->common.clusters;
    TRY(sbatch_script_read(&sbatch->script, &command->table, &command->options, err));
    if (clusters)
        command->common.clusters = clusters;
    const struct slurm_setting *wrap = &command->options.settings[SLURM_OPT_WRAP];
    if (wrap->layer == SLURM_FROM_SCRIPT)
        return err_set(err, ERR_INVALID, "%s: --wrap cannot be a directive", wrap->origin);
    if (slurm_component_count(&command->options) > command->command_count)
        TRY(job_command_read_variables(command, err));
    return slurm_share_options(&command->options, err);
}

static void describe_script(struct sbatch *sbatch, const struct slurm_request *request)
{
    struct job_command *command = &sbatch->command;
    Batch *batch = request->submit->request->batch;
    const char *path = slurm_request_path(request, sbatch->script.path);
    batch_describe_command(batch, path, command->operands + 1, command->operand_count - 1,
                           &command->arena);
}

static enum err_code add_payload(struct sbatch *sbatch, Submit *submit, struct err *err)
{
    char **variables = environ;
    const char *file = slurm_option_value(&sbatch->command.options, SLURM_OPT_EXPORT_FILE);
    if (file && *file && !file[strspn(file, "0123456789")] && embedding_in_force())
        return err_set(err, ERR_INVALID, "--export-file: there is no descriptor %.20s", file);
    if (file && *file && slurm_read_export_file(file, &sbatch->command.arena, &variables, err))
        return err_prefix(err, "--export-file");
    bool fresh = false;
    TRY(slurm_export(slurm_option_value(&sbatch->command.options, SLURM_OPT_EXPORT), variables,
                     &sbatch->environment, &fresh, err));
    submit->request->batch->fresh_environment = fresh;

    struct job_command *command = &sbatch->command;
    size_t first = LESSER(command->operand_count, 1);
    batch_add_payload(submit, &sbatch->environment, command->operands + first,
                      command->operand_count - first, &command->arena);
    if (submit->payload->arguments.len > LIMIT_ARGUMENT_BYTES)
        return err_set(err, ERR_TOO_BIG,
                       "the script's arguments are %zu bytes, and the limit is %d",
                       submit->payload->arguments.len, LIMIT_ARGUMENT_BYTES);
    const struct sbatch_script *script = &sbatch->script;
    submit->payload->script = (ProtobufCBinaryData){
        script->text.len - script->start, (uint8_t *)buf_text(&script->text) + script->start};
    return ERR_NONE;
}

static enum err_code prepare(struct sbatch *sbatch, struct slurm_request *request, struct err *err)
{
    TRY(job_command_open_request(&sbatch->command, request, err));
    TRY(slurm_build_components(request, err));
    job_command_describe(&sbatch->command, request->submit->request, sbatch->script.job_name);
    if (sbatch->script.path)
        describe_script(sbatch, request);
    job_command_leave_for_steps(&sbatch->command);
    TRY(add_payload(sbatch, request->submit, err));
    return sbatch_script_add_pbs(&sbatch->script, request, &sbatch->environment, err);
}

static void show_id(const struct sbatch *sbatch, uint64_t job_id)
{
    if (slurm_option_given(&sbatch->command.options, SLURM_OPT_QUIET))
        return;
    bool parsable = slurm_option_given(&sbatch->command.options, SLURM_OPT_PARSABLE);
    printf("%s%" PRIu64, parsable ? "" : "Submitted batch job ", job_id);
    if (sbatch->cluster)
        printf("%s%s", parsable ? ";" : " on cluster ", sbatch->cluster);
    putchar('\n');
}

static int await_end(struct arena *arena, uint64_t job_id)
{
    JobRef *job = job_ref_new(job_id, arena);
    Waited *waited = NULL;
    struct err err;
    if (call_wait_for_jobs(&job, 1, NULL, arena, &waited, &err))
        return slurm_report_failure(arena_printf(arena, "cannot wait for job %" PRIu64, job_id),
                                    &err);
    const Job *worst = waited->worst;
    if (worst && *worst->explanation)
        report_note("job %" PRIu64 ": %s", worst->id, worst->explanation);
    /* Slurm gives 1 for a signal, where a shell would give 128 and more. */
    if (worst && worst->outcome && worst->outcome->signal)
        return EXIT_FAILURE;
    return (int)waited->exit_status;
}

static int submit(struct sbatch *sbatch)
{
    struct err err;
    struct slurm_request request = {0};
    enum err_code code = prepare(sbatch, &request, &err);
    job_command_show_options(&sbatch->command);
    bool test_only = slurm_option_given(&sbatch->command.options, SLURM_OPT_TEST_ONLY);
    const char *context = test_only ? "allocation failure" : SUBMISSION_FAILED;
    if (code)
        return job_command_reject(&request, context, &err);
    uint64_t job_id = 0;
    if (job_command_submit(&sbatch->command, request.submit, &job_id, &err))
        return slurm_report_failure(context, &err);
    if (test_only)
        return EXIT_SUCCESS;
    show_id(sbatch, job_id);
    if (slurm_option_given(&sbatch->command.options, SLURM_OPT_WAIT) && embedding_allows_waiting())
        return await_end(&sbatch->command.arena, job_id);
    return EXIT_SUCCESS;
}

int sbatch_main(int argc, char **argv)
{
    __attribute__((cleanup(sbatch_free))) struct sbatch sbatch = {0};
    struct job_command *command = &sbatch.command;
    struct err err;
    int status = EXIT_SUCCESS;
    if (job_command_begin(command, SLURM_SBATCH, argc, argv, &err))
        return job_command_refuse(command, &err);
    struct slurm_common questions = command->common;
    questions.clusters = NULL; /* the script may have a say */
    if (slurm_common_finishes(&questions, &command->table, SYNOPSIS, &status))
        return status;

    if (sbatch_script_load(&sbatch.script, &command->options, command->operands[0], &err))
        return slurm_report_failure(NULL, &err);
    if (job_command_read_variables(command, &err) || read_directives(&sbatch, &err))
        return job_command_refuse(command, &err);
    if (slurm_common_finishes(&command->common, &command->table, SYNOPSIS, &status))
        return status;
    if (command->common.clusters && slurm_cluster_name(&command->arena, &sbatch.cluster, &err))
        return slurm_report_failure(SUBMISSION_FAILED, &err);
    return submit(&sbatch);
}
