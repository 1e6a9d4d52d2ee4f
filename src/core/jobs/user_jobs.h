/* user_jobs.h - each user's jobs, so that what concerns one user costs no walk through them all. */
#ifndef CORE_JOBS_USER_JOBS_H
#define CORE_JOBS_USER_JOBS_H

#include "core/jobs/particulars.h"
#include "core/state.h"

/* It is the core's, and lasts while the user has a job. */
struct user_jobs {
    struct job_table jobs;
    GTree *by_name; /* NULL until it is needed; see namesakes.h */
    struct batch_history batches;
};

GHashTable *user_jobs_new_index(void);

/* The first gives NULL if the user has no job. After the second, add one. */
struct user_jobs *user_jobs_find(const struct core *core, uint32_t uid);
struct user_jobs *user_jobs_get(struct core *core, uint32_t uid);

void user_jobs_remove(struct core *core, const struct job *job);

/* The smallest table that has every job that could pass the filter, which may be NULL. It holds
 * until a job is removed. */
const struct job_table *user_jobs_narrow(const struct core *core, const JobFilter *filter);

#endif
