/* allowance.h - what a user or a group has in quarantine. A file keeps its owner there, so a file
 * system's own quota goes on counting it, and the limits are raised by as much. */
#ifndef FS_QUOTA_ALLOWANCE_H
#define FS_QUOTA_ALLOWANCE_H

#include "fs/quota/census.h"

/* Nothing for a project, or for what cannot be read. */
struct amount allowance_of(struct census *census, const Space *space);

/* The rule, with each of its limits so much higher. */
QuotaRule allowance_raise(const QuotaRule *rule, struct amount allowance);

#endif
