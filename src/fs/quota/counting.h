/* counting.h - counting what everyone holds on a file system, setting its own quotas where it has
 * them, and telling the controller. Both calls are for the root's keeper. */
#ifndef FS_QUOTA_COUNTING_H
#define FS_QUOTA_COUNTING_H

#include "fs/show.h"
#include "model/job.pb-c.h"
#include "model/quota.pb-c.h"

/* Prints a summary, and the report of any scan. Trouble with one user does not stop the others, and
 * is an error at the end. */
MUST_USE enum err_code count_filesystem(const FileSystem *filesystem, unsigned threads,
                                        struct progress *progress, struct err *err);

/* Brings up to date what concerns one person. Of what is counted by scans, only that which is over
 * a limit is counted again: in its own folder first, and everywhere if that is not enough.
 * ERR_TRY_LATER, which may be shown to them, if so many scans would load the file system. */
MUST_USE enum err_code count_again_for(const FileSystem *filesystem, const Owner *person,
                                       struct err *err);

#endif
