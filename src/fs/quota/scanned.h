/* scanned.h - counting by Drover's own scans. The whole tree is scanned at most once in a count. */
#ifndef FS_QUOTA_SCANNED_H
#define FS_QUOTA_SCANNED_H

#include "fs/quota/census.h"

/* Adds the users, or the groups, that own any file. */
MUST_USE enum err_code scanned_add_owners(struct census *census, QuotaRule__Subject subject,
                                          struct err *err);

/* Fills in all that it holds and, if that is over a limit, how much is outside its own folder. */
MUST_USE enum err_code scanned_count(struct census *census, Space *space, struct err *err);

/* What it holds in its own folder; nothing, if it has none. */
MUST_USE enum err_code scanned_in_folder(struct census *census, const Space *space,
                                         struct amount *amount, struct err *err);

/* As usage_measure, but it fails too if anything was unreadable. `usage` then has the rest. */
MUST_USE enum err_code scanned_measure(const struct census *census, const char *path,
                                       struct usage *usage, struct err *err);

#endif
