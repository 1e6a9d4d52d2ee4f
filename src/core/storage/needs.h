/* needs.h - which file systems a job must reach, and whether it may write where it does. */
#ifndef CORE_STORAGE_NEEDS_H
#define CORE_STORAGE_NEEDS_H

#include "core/jobs/admission.h"

/* Sets the request's used_filesystems, and gives a reference to its shape, as bounds_get_shape
 * does. A conflict fails with its reason; one that is only in the script becomes a notice. */
MUST_USE enum err_code needs_get_shape(struct core *core, const struct applicant *applicant,
                                       const Job *record, struct arena *arena, struct shape **shape,
                                       struct err *err);

/* For an admitted job that no longer fits: if a file system is why, `err` is made to say so. */
void needs_explain_misfit(struct core *core, const Job *record, struct err *err);

/* For a stored job: the record, or a copy in the arena that also needs the file systems which have
 * been declared around its paths since it was admitted. */
const Job *needs_follow_site(struct core *core, const Job *record, struct arena *arena);

#endif
