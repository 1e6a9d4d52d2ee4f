/* history_filter.h - sacct's rules for which jobs to show, beyond what a JobFilter can say. */
#ifndef DIALECT_SLURM_HISTORY_FILTER_H
#define DIALECT_SLURM_HISTORY_FILTER_H

#include "base/strlist.h"
#include "model/job.h"

/* Both ends are included. A zeroed one allows anything. */
struct slurm_bounds {
    bool given;
    int64_t least;
    int64_t most;
};

/* A zeroed filter gives sacct's defaults, once its window is settled. */
struct slurm_history_filter {
    int64_t since_ms; /* 0 if not given */
    int64_t until_ms;
    bool names_jobs;
    bool names_states;
    uint32_t states; /* SLURM_STATE_BITs */
    struct slurm_bounds nodes;
    struct slurm_bounds cpus;
    struct slurm_bounds limit_s; /* INT64_MAX stands for no limit */
    uint32_t *gids;
    size_t gid_count;
    struct strlist features; /* all of them */
    struct strlist reasons;  /* any of them */
};

void slurm_history_filter_free(struct slurm_history_filter *filter);

/* Fills in the ends of the window that were not given. `midnight_ms` began the present day. */
void slurm_history_settle_window(struct slurm_history_filter *filter, int64_t now_ms,
                                 int64_t midnight_ms);

/* For a job that was submitted by the window's end, and had not ended before its start. */
bool slurm_history_shows(const struct slurm_history_filter *filter, const Job *job, int64_t now_ms);

#endif
