/* imports.h - taking in the history of another workload manager. The jobs go straight to the
 * store, and never enter the job table. */
#ifndef CORE_JOBS_IMPORTS_H
#define CORE_JOBS_IMPORTS_H

#include "core/state.h"

/* `recalled` has what the history holds under the jobs' ids, and may be NULL. The result is in the
 * arena. A failed call changes nothing. */
MUST_USE enum err_code imports_apply(struct core *core, const ImportHistory *import,
                                     const JobList *recalled, struct arena *arena,
                                     HistoryImported **result, struct err *err);

#endif
