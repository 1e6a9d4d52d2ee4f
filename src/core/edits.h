/* edits.h - updating a job: all of the edits, or none. */
#ifndef CORE_EDITS_H
#define CORE_EDITS_H

#include "core/actions.h"

MUST_USE enum err_code edits_apply(const struct deed *deed, struct err *err);

#endif
