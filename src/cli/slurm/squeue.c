/* squeue.c - lists the jobs that wait, run or ended lately. */
#include <unistd.h>

#include "base/clock.h"
#include "base/strlist.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/squeue_options.h"
#include "cli/slurm/table.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/queue_fields.h"

/* How the options have the listing look. */
struct look {
    struct slurm_layout layout;
    struct slurm_order order;
    bool shows_everything;
};

static const char *letter_format(const struct squeue_options *options)
{
    if (options->format)
        return options->format;
    if (options->steps)
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (options->only_states)
        return "%.18i %.2t";
    if (options->start)
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    if (options->long_form)
        return "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    return "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

static const char *sort_keys(const struct squeue_options *options)
{
    if (options->sort)
        return options->sort;
    if (options->steps)
        return "P";
    return options->start ? "S,-p" : "P,t,-p";
}

static enum err_code choose_look(const struct squeue_options *options, struct look *look,
                                 struct err *err)
{
    const struct slurm_fields *fields =
        options->steps ? &slurm_queue_step_fields : &slurm_queue_job_fields;
    look->shows_everything = options->json && !options->steps;
    if (options->named_format)
        TRY(slurm_layout_parse_names(&look->layout, fields, options->named_format, err));
    else
        TRY(slurm_layout_parse_letters(&look->layout, fields, letter_format(options), err));
    /* Slurm goes on after this too, and scripts written for its other versions rely on that. */
    if (look->layout.unknown.len > 0)
        report_error("Invalid job%s format specification: %s", options->steps ? " step" : "",
                     look->layout.unknown.data);
    TRY(slurm_order_parse(&look->order, fields, sort_keys(options), err));
    return slurm_order_parse(&look->order, fields, "i", err);
}

static bool needs(const struct look *look, unsigned flag)
{
    return look->shows_everything || slurm_layout_has_flag(&look->layout, flag) ||
           slurm_order_has_flag(&look->order, flag);
}

static enum err_code add_row(struct listing *listing, const struct squeue_options *options,
                             struct slurm_row row, struct err *err)
{
    if (options->each_task)
        return listing_add_tasks(listing, row, err);
    listing_add(listing, row);
    return ERR_NONE;
}

static bool is_wanted(const struct squeue_options *options, const Job *job, int64_t now_ms)
{
    if (options->not_me && job->owner->uid == getuid())
        return false;
    if (!options->run_over_s && !options->run_under_s)
        return true;
    int64_t run_s = job_run_ms(job, now_ms) / 1000;
    return job->state == JOB_STATE__RUNNING && run_s >= options->run_over_s &&
           (!options->run_under_s || run_s < options->run_under_s);
}

static enum err_code add_job(struct listing *listing, const struct squeue_options *options,
                             const Job *job, struct err *err)
{
    struct slurm_row row = {.job = job};
    if (!options->each_partition || job->state != JOB_STATE__PENDING)
        return add_row(listing, options, row, err);
    const JobFilter *filter = &options->selection.filter;
    const Resources *resources = job->request->resources;
    for (size_t i = 0; i < resources->n_partitions; i++) {
        row.partition = resources->partitions[i];
        if (!filter->n_partitions ||
            strings_contain(filter->partitions, filter->n_partitions, row.partition))
            TRY(add_row(listing, options, row, err));
    }
    return ERR_NONE;
}

static enum err_code gather(struct listing *listing, struct squeue_options *options,
                            const struct look *look, struct err *err)
{
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &options->selection.filter;
    list.with_steps = options->steps;
    list.with_estimates = needs(look, SLURM_NEEDS_ESTIMATES);
    list.brief = !needs(look, SLURM_NEEDS_BATCH);
    JobList jobs;
    enum err_code code = listing_fetch_queue(listing, &options->selection, &list, &jobs, err);
    /* Pollers that name several jobs expect an empty listing once all of them are gone. */
    if (code != ERR_NONE && (code != ERR_NO_SUCH_JOB || list.filter->n_jobs == 1))
        return code;

    for (size_t i = 0; i < jobs.n_jobs; i++) {
        if (!is_wanted(options, jobs.jobs[i], listing->view.now_ms))
            continue;
        if (options->steps) {
            listing_add_steps(listing, &options->selection, jobs.jobs[i]);
            listing_add_script(listing, &options->selection, jobs.jobs[i]);
        } else {
            TRY(add_job(listing, options, jobs.jobs[i], err));
        }
    }
    if (needs(look, SLURM_NEEDS_CLUSTER) || (options->common.clusters && !options->no_header))
        return slurm_cluster_name(&listing->arena, &listing->view.cluster, err);
    return ERR_NONE;
}

static enum err_code list_once(struct squeue_options *options, struct look *look, struct err *err)
{
    AUTO_LISTING struct listing listing = {.view.unconverted = options->unconverted};
    TRY(gather(&listing, options, look, err));
    if (options->json) {
        slurm_order_sort(&look->order, listing.rows, listing.count, sizeof *listing.rows);
        if (options->steps)
            table_print_json(&look->layout, listing.rows, listing.count, sizeof *listing.rows);
        else
            listing_print_json(&listing, &slurm_queue_json, NULL);
        return ERR_NONE;
    }
    AUTO_BUF struct buf out = {0};
    if (!options->no_header) {
        if (options->long_form || options->interval_s)
            slurm_add_date_line(&out);
        if (options->common.clusters)
            buf_printf(&out, "CLUSTER: %s\n", listing.view.cluster);
        slurm_layout_add_header(&out, &look->layout);
    }
    listing_print(&listing, &look->order, &look->layout, &out);
    return ERR_NONE;
}

static int run(struct squeue_options *options, struct look *look, int argc, char **argv)
{
    struct err err;
    int status = EXIT_SUCCESS;
    if (squeue_read_options(options, argc, argv, &err))
        return slurm_report_usage(&err);
    if (options->common.help) {
        slurm_catalogue_fields("Fields", &slurm_queue_job_fields);
        slurm_catalogue_fields("Fields of steps", &slurm_queue_step_fields);
    }
    if (slurm_common_finishes(&options->common, &squeue_option_table, "[OPTION]...", &status))
        return status;
    if (listing_help_finishes(options->lists,
                              options->steps ? &slurm_queue_step_fields : &slurm_queue_job_fields,
                              slurm_print_state_names))
        return EXIT_SUCCESS;
    if (choose_look(options, look, &err))
        return slurm_report_usage(&err);
    for (;;) {
        if (list_once(options, look, &err))
            return slurm_report_failure(NULL, &err);
        if (!options->interval_s)
            return EXIT_SUCCESS;
        if (putchar('\n') == EOF || fflush(stdout) != 0)
            return EXIT_FAILURE;
        clock_sleep_ms(options->interval_s * 1000);
    }
}

int squeue_main(int argc, char **argv)
{
    struct squeue_options options;
    struct look look = {0};
    int status = run(&options, &look, argc, argv);
    selection_free(&options.selection);
    slurm_layout_free(&look.layout);
    return status;
}
