/* listing.h - the rows of jobs and steps that a command has gathered, and their way to standard
 * output. */
#ifndef CLI_SLURM_LISTING_H
#define CLI_SLURM_LISTING_H

#include "cli/selection.h"
#include "dialect/slurm/json.h"
#include "dialect/slurm/order.h"
#include "dialect/slurm/row.h"

/* A zeroed listing is empty. Replies and steps go in its arena. */
struct listing {
    struct slurm_view view;
    struct slurm_row *rows;
    size_t count;
    Step **steps; /* as fetched */
    size_t step_count;
    struct slurm_id_index ids; /* the selection's, if it names steps */
    struct arena arena;
};

void listing_free(struct listing *listing);
#define AUTO_LISTING __attribute__((cleanup(listing_free)))

/* Both get the jobs and set the view's time. Nothing is asked, and there are no jobs, if the
 * selection can match none. History is read from `archives`, unless that is NULL. */
MUST_USE enum err_code listing_fetch_queue(struct listing *listing,
                                           const struct selection *selection, ListJobs *query,
                                           JobList *jobs, struct err *err);
MUST_USE enum err_code listing_fetch_history(struct listing *listing,
                                             const struct selection *selection, ListHistory *query,
                                             const char *archives, JobList *jobs, struct err *err);

void listing_add(struct listing *listing, struct slurm_row row);

/* A row for each task of a record that stands for several; else for the job. */
MUST_USE enum err_code listing_add_tasks(struct listing *listing, struct slurm_row row,
                                         struct err *err);

/* These three leave out what the selection's ids, such as "12.batch", do not name. */
void listing_add_job(struct listing *listing, const struct selection *selection, const Job *job);
void listing_add_script(struct listing *listing, const struct selection *selection, const Job *job);
void listing_add_steps(struct listing *listing, const struct selection *selection, const Job *job);

/* Sorts the rows, and writes what is in `out` and then them. */
void listing_print(struct listing *listing, const struct slurm_order *order,
                   struct slurm_layout *layout, struct buf *out);

/* The rows as they stand, as a list of jobs. With `step_shape`, each job lists the steps that
 * follow it. */
void listing_print_json(const struct listing *listing, const struct slurm_json_shape *job_shape,
                        const struct slurm_json_shape *step_shape);

#endif
