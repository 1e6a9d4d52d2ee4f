/* logs.h - a job's output, as `drover logs` shows it. */
#ifndef CLI_OWN_LOGS_H
#define CLI_OWN_LOGS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* The one job that is named, if it is of a kind that has output. */
MUST_USE enum err_code logs_find(JobRef *ref, struct arena *arena, const Job **job,
                                 struct err *err);

/* Copies the job's output to standard output, and its errors, if they have a file of their own, to
 * standard error. `last_lines` is negative for all. If it follows, it returns when the job ends. */
MUST_USE enum err_code logs_show(JobRef *job, bool follows, int64_t last_lines, struct err *err);

#endif
