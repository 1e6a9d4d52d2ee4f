/* bounds.h - the limits that the scheduler cannot keep by itself: what could never start, how many
 * jobs may be queued, and how far a running job may be extended. */
#ifndef CORE_ACCOUNTS_BOUNDS_H
#define CORE_ACCOUNTS_BOUNDS_H

#include "core/state.h"

/* A reference to the shape of a waiting job, without the partitions whose limits it could never
 * meet. If none is left it fails with the limit and the numbers, and gives the reason. */
MUST_USE enum err_code bounds_get_shape(struct core *core, const Job *record, struct shape **shape,
                                        Reason *reason, struct err *err);

/* The longest that the job may be in its first partition, or TIME_UNLIMITED. */
int64_t bounds_longest_s(struct core *core, const Job *record);

/* For a job that has its contract. */
void bounds_count_queued(const struct job *job, bool holding);

/* Whether so many tasks like `record` may join the queue. `old`, if it is not NULL, is the job that
 * they are counted as now. */
MUST_USE enum err_code bounds_check_queued(struct core *core, const Job *record, size_t tasks,
                                           const struct job *old, struct err *err);

/* Whether an active job may have this longer time limit. */
MUST_USE enum err_code bounds_check_extension(const struct core *core, const struct job *job,
                                              int64_t limit_s, struct err *err);

#endif
