/* sacct.c - lists jobs and their steps from the whole history. */
#include "cli/archives.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/listing_help.h"
#include "cli/slurm/sacct_options.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/history_fields.h"
#include "dialect/slurm/names.h"
#include "model/components.h"
#include "net/client.h"

enum {
    SCRIPT_RULE_WIDTH = 80
};

static void tell_window(const struct slurm_history_filter *history)
{
    AUTO_BUF struct buf window = {0};
    slurm_format_instant(&window, history->since_ms, "the beginning");
    buf_add_text(&window, " to ");
    slurm_format_instant(&window, history->until_ms == INT64_MAX ? 0 : history->until_ms, "now");
    report_note("listing jobs from %s", window.data);
}

static enum err_code gather(struct listing *listing, const struct sacct_options *options,
                            struct err *err)
{
    const struct slurm_history_filter *history = &options->history;
    JobFilter filter = options->selection.filter;
    /* The controller goes by a job's present state, and a job passes through these. */
    if (history->states &
        (SLURM_STATE_BIT(JOB_STATE__PENDING) | SLURM_STATE_BIT(JOB_STATE__RUNNING)))
        filter.n_states = 0;
    ListHistory list = LIST_HISTORY__INIT;
    list.filter = &filter;
    list.since_ms = history->since_ms;
    list.until_ms = history->until_ms;
    list.with_steps = !options->no_steps && !options->prints_scripts;
    list.every_attempt = options->every_attempt;
    list.skips_waiting =
        history->names_states && !(history->states & SLURM_STATE_BIT(JOB_STATE__PENDING));
    JobList jobs;
    TRY(listing_fetch_history(listing, &options->selection, &list, options->archives, &jobs, err));
    archives_warn(&jobs);

    for (size_t i = 0; i < jobs.n_jobs; i++) {
        const Job *job = jobs.jobs[i];
        if (!slurm_history_shows(history, job, listing->view.now_ms))
            continue;
        if (options->each_task && !options->prints_scripts && slurm_is_folded(job)) {
            TRY(listing_add_tasks(listing, (struct slurm_row){.job = job}, err));
            continue;
        }
        if (options->no_steps) {
            listing_add(listing, (struct slurm_row){.job = job});
            continue;
        }
        listing_add_job(listing, &options->selection, job);
        listing_add_script(listing, &options->selection, job);
        listing_add_steps(listing, &options->selection, job);
    }
    return ERR_NONE;
}

static void add_variables(struct buf *out, ProtobufCBinaryData environment)
{
    size_t start = out->len;
    buf_add(out, environment.data, environment.len);
    for (size_t i = start; i < out->len; i++)
        if (!out->data[i])
            out->data[i] = '\n';
}

static enum err_code print_script(const Job *job, bool variables, struct err *err)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = job->id;
    ref.record_only = true;
    ReadScript request = READ_SCRIPT__INIT;
    request.job = &ref;
    request.environment = variables;
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_SCRIPT, &request, &arena, &reply, err));

    AUTO_BUF struct buf out = {0};
    buf_add_text(&out, variables ? "Environment used for " : "Batch Script for ");
    slurm_format_job_id(&out, job);
    buf_add_char(&out, '\n');
    buf_add_repeated(&out, '-', SCRIPT_RULE_WIDTH);
    buf_add_char(&out, '\n');
    buf_add(&out, reply->script->script.data, reply->script->script.len);
    add_variables(&out, reply->script->environment);
    buf_add_char(&out, '\n');
    slurm_print_script(out.data, out.len);
    return ERR_NONE;
}

static enum err_code print_scripts(const struct sacct_options *options, struct err *err)
{
    AUTO_LISTING struct listing listing = {0};
    TRY(gather(&listing, options, err));
    for (size_t i = 0; i < listing.count; i++)
        if (!listing.rows[i].step && !listing.rows[i].job->request->interactive &&
            component_record_id(listing.rows[i].job) == listing.rows[i].job->id)
            TRY(print_script(listing.rows[i].job, options->prints_variables, err));
    return ERR_NONE;
}

static enum err_code print_table(const struct sacct_options *options, struct err *err)
{
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    struct slurm_order order = {0};
    TRY(slurm_layout_parse_accounting(&layout, &slurm_history_fields, options->format.data, err));
    TRY(slurm_order_parse(&order, &slurm_history_fields, "JobID", err));
    if (options->style != SACCT_COLUMNS)
        slurm_layout_delimit(&layout, options->delimiter,
                             options->style == SACCT_DELIMITED_AND_ENDED);

    AUTO_LISTING struct listing listing = {0};
    listing.view = (struct slurm_view){
        .unit = (char)(options->json ? 'M' : options->unit),
        .unconverted = options->unconverted,
        .clips_times = options->clips_times,
        .since_ms = options->history.since_ms,
        .until_ms = options->history.until_ms,
    };
    TRY(gather(&listing, options, err));
    if (options->json || slurm_layout_has_flag(&layout, SLURM_NEEDS_CLUSTER))
        TRY(slurm_cluster_name(&listing.arena, &listing.view.cluster, err));
    if (options->json) {
        listing_print_json(&listing, &slurm_history_json, &slurm_history_step_json);
        return ERR_NONE;
    }

    AUTO_BUF struct buf out = {0};
    if (!options->no_header)
        slurm_layout_add_header(&out, &layout);
    if (!options->no_header && options->style == SACCT_COLUMNS)
        slurm_layout_add_rule(&out, &layout);
    listing_print(&listing, &order, &layout, &out);
    return ERR_NONE;
}

int sacct_main(int argc, char **argv)
{
    __attribute__((cleanup(sacct_options_free))) struct sacct_options options;
    struct err err;
    int status = EXIT_SUCCESS;
    if (sacct_read_options(&options, argc, argv, &err))
        return slurm_report_usage(&err);
    if (options.common.help)
        slurm_catalogue_fields("Fields", &slurm_history_fields);
    if (slurm_common_finishes(&options.common, &sacct_option_table, "[OPTION]...", &status))
        return status;
    if (options.lists_fields) {
        listing_print_field_names(&slurm_history_fields);
        return EXIT_SUCCESS;
    }
    if (options.lists_states)
        slurm_print_state_names();
    if (options.lists_reasons)
        slurm_print_reason_names();
    if (options.lists_states || options.lists_reasons)
        return EXIT_SUCCESS;
    if (options.verbose)
        tell_window(&options.history);
    if (options.prints_scripts ? print_scripts(&options, &err) : print_table(&options, &err))
        return slurm_report_failure(NULL, &err);
    return EXIT_SUCCESS;
}
