/* staging.h - the lists of files that a job stages, and what kind of errand a job is. */
#ifndef MODEL_STAGING_H
#define MODEL_STAGING_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"

enum {
    STAGING_MOST_TRANSFERS = 64, /* each way */
    STAGING_KEPT_DAYS = 7,
    ERRAND_LOG_BYTES = 16 << 10,
};

/* Adds a list such as "in.dat@store:run/in.dat,store:mesh" to the request. A backslash makes the
 * comma, '@' or backslash after it part of a name. */
MUST_USE enum err_code staging_ask_for(JobRequest *request, Errand__Kind kind, const char *list,
                                       struct arena *arena, struct err *err);

/* Refuses whatever rclone would read as more than a remote's name. */
MUST_USE enum err_code staging_check_remote(const char *name, struct err *err);

/* Whether its script is over, it holds nothing, and its data has yet to go out. */
bool job_is_staging_out(const Job *job);

/* Such a job is part of another, and no listing or command shows it. */
bool job_is_transfer(const Job *job);

/* As in "stage-in" or "purge". */
const char *errand_kind_name(Errand__Kind kind);

#endif
