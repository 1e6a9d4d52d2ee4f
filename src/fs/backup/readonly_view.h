/* readonly_view.h - a view of a managed root for this process and its children alone, in which
 * nothing can be written, no access time moves, and no later unmount shows. Mounts below it are
 * absent. */
#ifndef FS_BACKUP_READONLY_VIEW_H
#define FS_BACKUP_READONLY_VIEW_H

#include "fs/root.h"

/* As root_open_checked; the view is then at root->path, and root->own can still be written to.
 * The process must have one thread. */
MUST_USE enum err_code readonly_view_enter(const FileSystem *filesystem, const char *cluster,
                                           struct root *root, struct err *err);

#endif
