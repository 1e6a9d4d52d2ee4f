#include "cli/slurm/listing.h"

#include "base/clock.h"
#include "base/indexset.h"
#include "cli/archives.h"
#include "model/components.h"
#include "net/client.h"

enum {
    WRITE_BYTES = 64 << 10 /* what a pipe holds, and few enough to stay in the cache */
};

void listing_free(struct listing *listing)
{
    free(listing->rows);
    arena_free(&listing->arena);
}

static enum err_code ask(Call__BodyCase kind, void *query, struct arena *arena, JobList *jobs,
                         struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(kind, query, arena, &reply, err));
    *jobs = *reply->job_list;
    return ERR_NONE;
}

static void take_in(struct listing *listing, const struct selection *selection, JobList *jobs)
{
    if (selection->names_steps)
        listing->ids = slurm_index_job_ids(&selection->ids, &listing->arena);
    slurm_split_components(jobs, &selection->ids, &selection->filter, &listing->arena);
    listing->steps = jobs->steps;
    listing->step_count = jobs->n_steps;
    listing->view.now_ms = clock_wall_ms();
}

enum err_code listing_fetch_queue(struct listing *listing, const struct selection *selection,
                                  ListJobs *query, JobList *jobs, struct err *err)
{
    job_list__init(jobs);
    if (!selection_matches_nothing(selection))
        TRY(ask(CALL__BODY_LIST_JOBS, query, &listing->arena, jobs, err));
    take_in(listing, selection, jobs);
    return ERR_NONE;
}

enum err_code listing_fetch_history(struct listing *listing, const struct selection *selection,
                                    ListHistory *query, const char *archives, JobList *jobs,
                                    struct err *err)
{
    job_list__init(jobs);
    if (!selection_matches_nothing(selection))
        TRY(archives ? archives_list(archives, query, &listing->arena, jobs, err)
                     : ask(CALL__BODY_LIST_HISTORY, query, &listing->arena, jobs, err));
    take_in(listing, selection, jobs);
    return ERR_NONE;
}

void listing_add(struct listing *listing, struct slurm_row row)
{
    row.view = &listing->view;
    listing->rows = xgrow(listing->rows, listing->count, sizeof row);
    listing->rows[listing->count++] = row;
}

enum err_code listing_add_tasks(struct listing *listing, struct slurm_row row, struct err *err)
{
    row.one_task = slurm_is_folded(row.job);
    if (!row.one_task) {
        listing_add(listing, row);
        return ERR_NONE;
    }
    AUTO_INDEXSET struct indexset tasks = {0};
    TRY(indexset_parse(&tasks, row.job->array->tasks, err));
    for (size_t i = 0; i < tasks.run_count; i++) {
        struct index_run run = tasks.runs[i];
        for (uint64_t task = run.first; task <= run.last; task += GREATER(run.step, 1)) {
            row.task = (uint32_t)task;
            listing_add(listing, row);
        }
    }
    return ERR_NONE;
}

/* The controller has matched the jobs already, so only ids with steps can narrow things. */
static bool is_named(const struct listing *listing, const struct selection *selection,
                     const Job *job, const char *step)
{
    return !selection->names_steps || slurm_job_ids_name(listing->ids, job, step);
}

void listing_add_job(struct listing *listing, const struct selection *selection, const Job *job)
{
    if (is_named(listing, selection, job, NULL))
        listing_add(listing, (struct slurm_row){.job = job});
}

static void add_step(struct listing *listing, const struct selection *selection, const Job *job,
                     const struct slurm_step *step)
{
    if (step && is_named(listing, selection, job, step->id))
        listing_add(listing, (struct slurm_row){.job = job, .step = step});
}

void listing_add_script(struct listing *listing, const struct selection *selection, const Job *job)
{
    add_step(listing, selection, job, slurm_batch_step(job, listing->view.now_ms, &listing->arena));
}

static int compare_to_job(const Step *step, const Job *job)
{
    uint64_t id = component_record_id(job);
    return step->job_id != id ? COMPARE(step->job_id, id) : COMPARE(step->attempt, job->attempt);
}

void listing_add_steps(struct listing *listing, const struct selection *selection, const Job *job)
{
    size_t at = 0;
    for (size_t end = listing->step_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare_to_job(listing->steps[middle], job) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < listing->step_count && compare_to_job(listing->steps[at], job) == 0; at++) {
        const Step *step = listing->steps[at];
        if (job->component)
            step = component_step_view(step, job, &listing->arena);
        if (step)
            add_step(listing, selection, job,
                     slurm_numbered_step(job, step, listing->view.now_ms, &listing->arena));
    }
}

static void write_out(struct buf *out)
{
    fwrite(buf_text(out), 1, out->len, stdout);
    buf_truncate(out, 0);
}

void listing_print(struct listing *listing, const struct slurm_order *order,
                   struct slurm_layout *layout, struct buf *out)
{
    slurm_order_sort(order, listing->rows, listing->count, sizeof *listing->rows);
    for (size_t i = 0; i < listing->count; i++) {
        slurm_layout_add_row(out, layout, &listing->rows[i]);
        if (out->len >= WRITE_BYTES)
            write_out(out);
    }
    write_out(out);
}

/* Gives the position of the row after them. */
static size_t add_json_steps(struct buf *out, struct slurm_json_writer *writer,
                             const struct listing *listing, const Job *job, size_t first)
{
    size_t at = first;
    buf_add_text(out, ", \"steps\": [");
    for (; at < listing->count && listing->rows[at].job == job && listing->rows[at].step; at++) {
        buf_add_text(out, at > first ? ", " : "");
        slurm_json_open_row(out, writer, &listing->rows[at]);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    return at;
}

void listing_print_json(const struct listing *listing, const struct slurm_json_shape *job_shape,
                        const struct slurm_json_shape *step_shape)
{
    AUTO_SLURM_JSON struct slurm_json_writer jobs = {job_shape};
    AUTO_SLURM_JSON struct slurm_json_writer steps = {step_shape};
    AUTO_BUF struct buf out = {0};
    slurm_json_begin(&out, "jobs");
    for (size_t at = 0; at < listing->count;) {
        struct slurm_row row = listing->rows[at];
        slurm_json_separate(&out, at);
        at += !row.step;
        row.step = NULL;
        slurm_json_open_row(&out, &jobs, &row);
        if (step_shape)
            at = add_json_steps(&out, &steps, listing, row.job, at);
        buf_add_char(&out, '}');
        if (out.len >= WRITE_BYTES)
            write_out(&out);
    }
    slurm_json_end(&out);
    write_out(&out);
}
