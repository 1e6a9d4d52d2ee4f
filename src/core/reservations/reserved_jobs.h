/* reserved_jobs.h - what reservations mean for jobs: who may enter, and who must leave. */
#ifndef CORE_RESERVATIONS_RESERVED_JOBS_H
#define CORE_RESERVATIONS_RESERVED_JOBS_H

#include "core/state.h"
#include "site/window.h"

/* For a request that is to wait: refuses one that its reservation does not admit or cannot hold,
 * or that could never run between the repeats of others. */
MUST_USE enum err_code reserved_job_admit(const struct core *core, const struct caller *caller,
                                          const Owner *owner, const JobRequest *request,
                                          const struct demand *demand, struct err *err);

/* Fails if the request names a reservation that has too few of the demand's nodes. */
MUST_USE enum err_code reserved_job_check_room(const struct core *core, const JobRequest *request,
                                               const struct demand *demand, struct err *err);

/* What the owner of a new job should know, in the arena; NULL if nothing. */
char *reserved_job_notice(const struct core *core, const JobRequest *request,
                          const struct demand *demand, struct arena *arena);

/* For a waiting job with a shape: what its reservation has against it now, which it explains.
 * *until_ms is set if time alone will change that. */
Reason reserved_job_obstacle(const struct core *core, struct job *job, int64_t *until_ms);

/* Whether an active job may have this time limit instead. */
MUST_USE enum err_code reserved_job_check_limit(const struct core *core, const Job *record,
                                                int64_t limit_s, struct err *err);

/* When an active job with no time limit will have to make way; FOREVER_MS if it will not. */
int64_t reserved_job_ousting_ms(const struct core *core, const Job *record);

/* Whether some reservation has cores of it, rather than the whole. */
bool reserved_node_is_shared(const struct core *core, size_t node);

/* Whether it is under maintenance or retired, which alone keep errands off a node. */
bool reserved_node_is_closed(const struct core *core, size_t node);

/* Called as a job is reviewed, and as it is forgotten. */
void reserved_job_track(struct core *core, struct job *job, bool is_waiting);

/* Stops the jobs that must make way now, and reviews those that wait for a reservation. */
void reserved_jobs_follow(struct core *core);

/* Refuses a site with a new reservation that would end a running job for good. */
MUST_USE enum err_code reserved_jobs_check_site(const struct core *core, const struct site *site,
                                                struct err *err);

/* When an active job would end with this time limit; FOREVER_MS if it has none. */
int64_t reserved_job_end_ms(const struct core *core, const Job *record, int64_t limit_s);

#endif
