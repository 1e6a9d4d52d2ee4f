/* renames.h - renames: into quarantine, out of it, and of a draft over a file. They set errno.
 *
 * Where folders have project quotas, the file takes the project of the folder that it goes to.
 */
#ifndef FS_RENAMES_H
#define FS_RENAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* Puts what will be made in an open folder in no project, if the file system has such things. */
void renames_leave_project(int folder);

/* The project is changed only if the file has that inode. */
MUST_USE bool renames_into_slot(int folder, const char *name, uint64_t inode, int slots,
                                const char *slot);

/* Never replaces anything: EEXIST. The file's ctime is then new, so it is not due. */
MUST_USE bool renames_out_of_slot(int slots, const char *slot, int folder, const char *name);

/* Any file, to another name in its folder. It too never replaces anything. */
MUST_USE bool renames_within(int folder, const char *from, const char *to);

/* Writes `bytes` as `draft`, which then replaces `name`. With `syncs`, that is on disk. */
MUST_USE bool renames_replace(int folder, const char *draft, const char *name,
                              const struct buf *bytes, mode_t mode, bool syncs);

#endif
