/* job_json.h - a request as the submission hook sees it. docs/submission-hook.md lists the keys. */
#ifndef CONTROLLER_JOB_JSON_H
#define CONTROLLER_JOB_JSON_H

#include <jansson.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"

/* The request has a batch, and one chunk. The caller owns the result. */
json_t *job_json_describe(const JobRequest *request);

/* Changes the request, which is in the arena, wherever `changes` differs from its description. */
MUST_USE enum err_code job_json_amend(JobRequest *request, json_t *changes, struct arena *arena,
                                      struct err *err);

#endif
