/* storage_rules.h - the keys for a file system's purge, quota, backup and schedules.
 *
 * Private to src/site.
 */
#ifndef SITE_STORAGE_RULES_H
#define SITE_STORAGE_RULES_H

#include "site/reader.h"

/* Each takes the FileSystem, whose path has been read. */
key_fn rules_read_purge;
key_fn rules_read_quota;
key_fn rules_read_backup;

key_fn rules_read_schedule; /* into a Schedule *, which is NULL for "never" */

/* Makes a path, which may start from the file system's, full and tidy. It must be on it. */
MUST_USE enum err_code rules_place_path(struct reader *reader, const FileSystem *filesystem,
                                        char **path, struct err *err);

#endif
