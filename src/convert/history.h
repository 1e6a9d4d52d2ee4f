/* history.h - sending the output of sacct to the running cluster. */
#ifndef CONVERT_HISTORY_H
#define CONVERT_HISTORY_H

#include <stdint.h>

#include "base/err.h"

/* Says what was done on standard output, and what was left out on standard error. No id below
 * `next_job_id` is given out afterwards. What was sent before a failure stays. */
MUST_USE enum err_code history_import(const char *path, uint64_t next_job_id, struct err *err);

#endif
