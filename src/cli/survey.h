/* survey.h - asks a job's shepherds what its steps use, a bounded number of them at once. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"
#include "model/dial.pb-c.h"

struct survey_answer {
    NodeReply *reply;    /* NULL if there was none */
    const char *trouble; /* then why, unless the job has simply ended there */
};

/* Leave to measure one step, or the whole job if `step` is NULL. */
MUST_USE enum err_code survey_get_grant(uint64_t job_id, const uint32_t *step, struct arena *arena,
                                        StepGranted **granted, struct err *err);

/* An answer for each of the step's shares, in the arena. */
struct survey_answer *survey_nodes(const StepGranted *granted, struct arena *arena);

#endif
