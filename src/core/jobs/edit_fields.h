/* edit_fields.h - the fields of a job that can be changed, and how each is set in a draft. */
#ifndef CORE_JOBS_EDIT_FIELDS_H
#define CORE_JOBS_EDIT_FIELDS_H

#include "core/jobs/edits.h"

/* The job as it would be. */
struct job_draft {
    const struct deed *deed;
    struct arena *arena;
    JobRequest *request;
    Dependencies *dependencies;
    Hold hold;
    int64_t not_before_ms;
    uint32_t throttle;
};

/* Changes only the draft; what it adds lives in the draft's arena. */
MUST_USE enum err_code edit_fields_apply(struct job_draft *draft, const JobEdit *edit,
                                         struct err *err);

#endif
