/* filesystem_calls.h - lists of the site's file systems, and of the paths that jobs use on one.
 *
 * Results live in the arena, and point into the core until the next event.
 */
#ifndef CORE_STORAGE_FILESYSTEM_CALLS_H
#define CORE_STORAGE_FILESYSTEM_CALLS_H

#include "core/state.h"

FileSystemList *filesystems_list(const struct core *core, const struct caller *caller,
                                 struct arena *arena);

MUST_USE enum err_code filesystems_list_paths(const struct core *core, const ListPathsInUse *asked,
                                              struct arena *arena, PathsInUse **list,
                                              struct err *err);

#endif
