/* admission.h - checking a request, new or edited, and filling in the site's defaults. */
#ifndef CORE_JOBS_ADMISSION_H
#define CORE_JOBS_ADMISSION_H

#include "core/state.h"

/* On whose behalf a request is made. */
struct applicant {
    const Owner *owner;
    const struct roster *roster; /* may be NULL */
    size_t tasks;                /* how many jobs it counts as */
    const struct job *job;       /* whose request it is to replace; NULL for a new one */
    Submitted *submitted;        /* for notices; may be NULL */
    bool runs_the_cluster;       /* the owner is the controller's own user, or root */
};

/* Adds a notice, which may be NULL, if the applicant hears them. */
void applicant_tell(const struct applicant *applicant, struct arena *arena, char *notice);

/* What any job's request must satisfy, running or not. */
MUST_USE enum err_code admission_check(const JobRequest *request, struct err *err);

/* The same for one that is to wait. `request` must be the caller's own copy in the arena. It gives
 * a reference to the shape. */
MUST_USE enum err_code admission_admit(struct core *core, const struct applicant *applicant,
                                       JobRequest *request, struct arena *arena,
                                       struct shape **shape, struct err *err);

#endif
