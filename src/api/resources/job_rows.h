/* job_rows.h - jobs as the schema Job has them: a row of `drover jobs --json`, and a little more.
 */
#ifndef API_RESOURCES_JOB_ROWS_H
#define API_RESOURCES_JOB_ROWS_H

#include <jansson.h>

#include "model/job.pb-c.h"

/* Both give what the caller owns. */
json_t *job_rows(Job *const *jobs, size_t count);

/* `counts` is indexed by JobState. A state with none is left out. */
json_t *job_counts(const uint64_t *counts, size_t state_count);

#endif
