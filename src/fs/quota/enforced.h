/* enforced.h - counting by a file system's own quotas, which are first set to the site's rules.
 * The drivers are in native.h. */
#ifndef FS_QUOTA_ENFORCED_H
#define FS_QUOTA_ENFORCED_H

#include "fs/quota/census.h"

/* Whether the file system enforces that kind, and this node has its tools. The others need that. */
bool enforced_is_on(const struct census *census, QuotaRule__Subject subject);

/* Sets space->is_native only if the file system enforces the whole of the rule. */
MUST_USE enum err_code enforced_count(struct census *census, Space *space, struct err *err);

/* For a driver that has one grace for all of a kind: the general rule's, or else that of `first`.
 */
MUST_USE enum err_code enforced_set_grace(const struct census *census, const QuotaRule *first,
                                          struct err *err);

#endif
