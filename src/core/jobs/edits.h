/* edits.h - updating a job: all of the edits, or none. */
#ifndef CORE_JOBS_EDITS_H
#define CORE_JOBS_EDITS_H

#include "core/jobs/actions.h"

MUST_USE enum err_code edits_apply(const struct deed *deed, struct err *err);

/* Makes the same checks and changes nothing. It gives the record as it would be, which points into
 * the arena and the job. The site's hook is heard only if `screened`. */
MUST_USE enum err_code edits_rehearse(const struct deed *deed, bool screened, struct arena *arena,
                                      Job *record, struct err *err);

#endif
