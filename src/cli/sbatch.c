/* sbatch.c - submits a batch script. Tools run it thousands of times, so the usual path looks up
 * no user, loads no time zone, and makes one call. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/sbatch_script.h"
#include "cli/slurm_common.h"
#include "dialect/slurm/directives.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/export.h"
#include "dialect/slurm/request.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/client.h"

#define SYNOPSIS "[OPTION]... [SCRIPT [ARGUMENT]...]"
#define SUBMISSION_FAILED "Batch job submission failed"

struct sbatch {
    struct slurm_job_options options; /* first: see job_options.h */
    struct slurm_common common;
    struct option_table table;
    struct arena arena;
    char **words; /* the whole command line */
    size_t word_count;
    char **operands; /* the script and its arguments */
    size_t operand_count;
    struct sbatch_script script;
    struct buf environment;
    struct buf arguments;
    const char *cluster; /* only if --clusters is given */
};

static void sbatch_free(struct sbatch *sbatch)
{
    buf_free(&sbatch->script.text);
    buf_free(&sbatch->environment);
    buf_free(&sbatch->arguments);
    arena_free(&sbatch->arena);
}

static struct option_table join_tables(struct arena *arena)
{
    static const struct option_spec common_rows[] = {
        SLURM_COMMON_OPTIONS(struct sbatch, 'h'),
        {"clusters", .environment = "SBATCH_CLUSTERS"},
    };
    const struct option_table parts[] = {
        slurm_job_rows, slurm_batch_rows, {common_rows, COUNT_OF(common_rows)}};
    size_t count = parts[0].count + parts[1].count + parts[2].count;
    struct option_spec *rows = arena_alloc(arena, count * sizeof *rows);
    struct option_spec *end = rows;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        end = mempcpy(end, parts[i].options, parts[i].count * sizeof *rows);
    return (struct option_table){rows, count, .stops_at_operand = true};
}

static void show_notices(const struct slurm_job_options *options)
{
    for (size_t i = 0; i < options->notice_count; i++)
        report_warning("%s", options->notices[i]);
}

static void show_settings(const struct slurm_job_options *options)
{
    for (size_t i = 0; i < SLURM_OPT_COUNT; i++) {
        const struct slurm_setting *setting = &options->settings[i];
        if (setting->layer)
            report_note("--%s%s%s (%s)", setting->option->name, setting->value ? "=" : "",
                        setting->value ? setting->value : "",
                        setting->origin ? setting->origin : "command line");
    }
}

static int refuse_option(struct sbatch *sbatch, const struct err *err)
{
    show_notices(&sbatch->options);
    if (err->code == ERR_UNSUPPORTED) {
        report_error("%s", err->message);
        return EXIT_FAILURE;
    }
    slurm_report_usage(err);
    return SLURM_EXIT_BAD_OPTION;
}

static enum err_code read_command_line(struct sbatch *sbatch, struct err *err)
{
    int first = 0;
    sbatch->options.layer = SLURM_FROM_COMMAND_LINE;
    TRY(options_parse(&sbatch->table, (int)sbatch->word_count, sbatch->words, sbatch, &first, err));
    slurm_notice_single_dashes(&sbatch->options, &sbatch->table, sbatch->words, (size_t)first);
    sbatch->operands = sbatch->words + first;
    sbatch->operand_count = sbatch->word_count - (size_t)first;
    if (sbatch->operand_count > 0 && strcmp(sbatch->operands[0], ":") == 0)
        return err_set(err, ERR_UNSUPPORTED, "heterogeneous jobs are not supported");
    return ERR_NONE;
}

static enum err_code read_variables(struct sbatch *sbatch, struct err *err)
{
    sbatch->options.layer = SLURM_FROM_ENVIRONMENT;
    return options_read_environment(&sbatch->table, sbatch->words[0], sbatch, err);
}

static enum err_code read_directives(struct sbatch *sbatch, struct err *err)
{
    TRY(slurm_read_directives(&sbatch->script.text, sbatch->script.label, &sbatch->table,
                              &sbatch->options, err));
    const struct slurm_setting *wrap = &sbatch->options.settings[SLURM_OPT_WRAP];
    if (wrap->layer == SLURM_FROM_SCRIPT)
        return err_set(err, ERR_INVALID, "%s: --wrap cannot be a directive", wrap->origin);
    return ERR_NONE;
}

/* The common options know no layers, so a lower layer is kept from changing the cluster here. */
static enum err_code read_lower_layer(struct sbatch *sbatch,
                                      enum err_code (*read_layer)(struct sbatch *, struct err *),
                                      struct err *err)
{
    const char *clusters = sbatch->common.clusters;
    TRY(read_layer(sbatch, err));
    if (clusters)
        sbatch->common.clusters = clusters;
    return ERR_NONE;
}

/* For the record only, so a long one is cut. */
static char *display_line(struct arena *arena, const char *first, char *const *rest, size_t count)
{
    AUTO_BUF struct buf line = {0};
    buf_add_text(&line, first);
    for (size_t i = 0; i < count && line.len < LIMIT_DISPLAYED_COMMAND_BYTES; i++) {
        buf_add_char(&line, ' ');
        buf_add_text(&line, rest[i]);
    }
    buf_truncate(&line, LIMIT_DISPLAYED_COMMAND_BYTES);
    return arena_strdup(arena, buf_text(&line));
}

static void describe_submitter(struct sbatch *sbatch, const struct slurm_request *request)
{
    struct arena *arena = &sbatch->arena;
    JobRequest *job = request->submit->request;
    Batch *batch = job->batch;
    if (!*job->name)
        job->name = arena_strdup(arena, sbatch->script.job_name);
    if (sbatch->script.path) {
        const char *path = slurm_request_path(request, sbatch->script.path);
        batch->command = display_line(arena, path, sbatch->operands + 1, sbatch->operand_count - 1);
        batch->path_length = (uint32_t)strlen(path);
    }
    batch->submit_line =
        display_line(arena, sbatch->words[0], sbatch->words + 1, sbatch->word_count - 1);
    char host[HOST_NAME_MAX + 1];
    if (gethostname(host, sizeof host) == 0)
        batch->submit_host = arena_strdup(arena, host);
    /* Reading it clears it, which does no harm: sbatch creates no file. */
    batch->umask = umask(0);
}

static ProtobufCBinaryData bytes_of(const struct buf *buf, size_t start)
{
    return (ProtobufCBinaryData){buf->len - start, buf->len ? (uint8_t *)buf->data + start : NULL};
}

static enum err_code add_payload(struct sbatch *sbatch, Submit *submit, struct err *err)
{
    char **variables = environ;
    const char *file = slurm_option_value(&sbatch->options, SLURM_OPT_EXPORT_FILE);
    if (file && *file && slurm_read_export_file(file, &sbatch->arena, &variables, err))
        return err_prefix(err, "--export-file");
    bool fresh = false;
    TRY(slurm_export(slurm_option_value(&sbatch->options, SLURM_OPT_EXPORT), variables,
                     &sbatch->environment, &fresh, err));
    submit->request->batch->fresh_environment = fresh;

    for (size_t i = 1; i < sbatch->operand_count; i++)
        buf_add(&sbatch->arguments, sbatch->operands[i], strlen(sbatch->operands[i]) + 1);
    if (sbatch->arguments.len > LIMIT_ARGUMENT_BYTES)
        return err_set(err, ERR_TOO_BIG,
                       "the script's arguments are %zu bytes, and the limit is %d",
                       sbatch->arguments.len, LIMIT_ARGUMENT_BYTES);
    submit->payload = wire_new(&sbatch->arena, &payload__descriptor);
    submit->payload->script = bytes_of(&sbatch->script.text, sbatch->script.start);
    submit->payload->environment = bytes_of(&sbatch->environment, 0);
    submit->payload->arguments = bytes_of(&sbatch->arguments, 0);
    return ERR_NONE;
}

static enum err_code prepare(struct sbatch *sbatch, struct slurm_request *request, struct err *err)
{
    request->options = &sbatch->options;
    request->now_ms = clock_wall_ms();
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return err_sys(err, "cannot find the current directory");
    request->folder = arena_strdup(&sbatch->arena, folder);
    TRY(slurm_build_request(request, err));
    describe_submitter(sbatch, request);
    return add_payload(sbatch, request->submit, err);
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

static void show_id(const struct sbatch *sbatch, uint64_t job_id)
{
    if (slurm_option_given(&sbatch->options, SLURM_OPT_QUIET))
        return;
    bool parsable = slurm_option_given(&sbatch->options, SLURM_OPT_PARSABLE);
    printf("%s%" PRIu64, parsable ? "" : "Submitted batch job ", job_id);
    if (sbatch->cluster)
        printf("%s%s", parsable ? ";" : " on cluster ", sbatch->cluster);
    putchar('\n');
}

static int await_end(struct arena *arena, uint64_t job_id)
{
    /* Whoever reads the id may want it now. A failure stays on the stream, for main() to report. */
    fflush(stdout);
    JobRef *job = wire_new(arena, &job_ref__descriptor);
    job->id = job_id;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_WAIT_FOR_JOBS;
    call.wait_for_jobs = wire_new(arena, &wait_for_jobs__descriptor);
    ARENA_PUSH(arena, call.wait_for_jobs->jobs, call.wait_for_jobs->n_jobs, job);
    Reply *reply = NULL;
    struct err err;
    if (client_call(&call, arena, &reply, &err))
        return slurm_report_failure(arena_printf(arena, "cannot wait for job %" PRIu64, job_id),
                                    &err);
    const Job *worst = reply->waited->worst;
    if (worst && *worst->explanation)
        report_note("job %" PRIu64 ": %s", worst->id, worst->explanation);
    /* Slurm gives 1 for a signal, where a shell would give 128 and more. */
    if (worst && worst->outcome && worst->outcome->signal)
        return EXIT_FAILURE;
    return (int)reply->waited->exit_status;
}

static int submit(struct sbatch *sbatch)
{
    struct err err;
    struct slurm_request request = {0};
    enum err_code code = prepare(sbatch, &request, &err);
    show_notices(&sbatch->options);
    if (slurm_option_given(&sbatch->options, SLURM_OPT_VERBOSE))
        show_settings(&sbatch->options);
    bool test_only = slurm_option_given(&sbatch->options, SLURM_OPT_TEST_ONLY);
    const char *context = test_only ? "allocation failure" : SUBMISSION_FAILED;
    if (code) {
        slurm_report_failure(slurm_error_phrase(code) ? context : NULL, &err);
        return request.exit_status ? request.exit_status : EXIT_FAILURE;
    }

    Call call = CALL__INIT;
    call.body_case = CALL__BODY_SUBMIT;
    call.submit = request.submit;
    Reply *reply = NULL;
    if (client_call(&call, &sbatch->arena, &reply, &err))
        return slurm_report_failure(context, &err);
    report_notices(reply->submitted->notices, reply->submitted->n_notices);
    if (test_only) {
        show_forecast(reply->submitted);
        return EXIT_SUCCESS;
    }
    show_id(sbatch, reply->submitted->job_id);
    if (slurm_option_given(&sbatch->options, SLURM_OPT_WAIT))
        return await_end(&sbatch->arena, reply->submitted->job_id);
    return EXIT_SUCCESS;
}

int sbatch_main(int argc, char **argv)
{
    __attribute__((cleanup(sbatch_free))) struct sbatch sbatch = {
        .options.arena = &sbatch.arena, .words = argv, .word_count = (size_t)argc};
    sbatch.table = join_tables(&sbatch.arena);
    struct err err;
    int status = EXIT_SUCCESS;
    if (read_command_line(&sbatch, &err))
        return refuse_option(&sbatch, &err);
    struct slurm_common questions = sbatch.common;
    questions.clusters = NULL; /* the script may have a say */
    if (slurm_common_finishes(&questions, &sbatch.table, SYNOPSIS, &status))
        return status;

    if (sbatch_script_load(&sbatch.script, &sbatch.options, sbatch.operands[0], &err))
        return slurm_report_failure(NULL, &err);
    if (read_lower_layer(&sbatch, read_variables, &err) ||
        read_lower_layer(&sbatch, read_directives, &err))
        return refuse_option(&sbatch, &err);
    if (slurm_common_finishes(&sbatch.common, &sbatch.table, SYNOPSIS, &status))
        return status;
    if (sbatch.common.clusters && slurm_cluster_name(&sbatch.arena, &sbatch.cluster, &err))
        return slurm_report_failure(SUBMISSION_FAILED, &err);
    return submit(&sbatch);
}
