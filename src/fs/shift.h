/* shift.h - moving one file into quarantine or out of it, by a rename. They set errno.
 *
 * Where folders have project quotas, the file takes the project of the folder that it goes to.
 */
#ifndef FS_SHIFT_H
#define FS_SHIFT_H

#include <stdbool.h>

#include "fs/purge_list.h"

/* Puts what will be made in an open folder in no project, if the file system has such things. */
void shift_leave_project(int folder);

MUST_USE bool shift_in(int folder, const PurgeFile *file, int slots);

/* Never replaces anything: EEXIST. The file's ctime is then new, so it is not due. */
MUST_USE bool shift_out(int slots, const PurgeFile *file, int folder);

/* Any file, to another name in its folder. It too never replaces anything. */
MUST_USE bool shift_within(int folder, const char *from, const char *to);

#endif
