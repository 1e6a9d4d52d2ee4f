/* run_rights.h - what a scheduled run may ask of the controller while it goes on. */
#ifndef CORE_STORAGE_RUN_RIGHTS_H
#define CORE_STORAGE_RUN_RIGHTS_H

#include "core/state.h"

/* Whether the caller is root on a compute node on which this run is going on. A NULL stands for any
 * file system. */
bool run_rights_held(const struct core *core, const struct caller *caller, const char *filesystem,
                     Errand__Kind kind);

/* Whether a run on the caller's node needs the call, which is otherwise an administrator's. */
bool run_rights_allow_call(const struct core *core, const struct caller *caller, const Call *call);

#endif
