/* real_paths.h - where paths lead, found with the caller's own rights, and never for ever.
 *
 * What the kernel can tell at once costs a system call or two. The rest is left to a child
 * process, since a mount may be hung.
 */
#ifndef CLI_REAL_PATHS_H
#define CLI_REAL_PATHS_H

#include "base/arena.h"

struct path_link {
    char *path;
    char *real_path;
};

/* Sets each real_path, tidy and in the arena, from a full `path`, which need not exist. It gives
 * the path that did not answer in time, or NULL; that one and some after it are only made tidy.
 * `here` is the current folder, if its file system is known to answer, or else NULL. */
char *real_paths_find(struct path_link *const *links, size_t count, const char *here,
                      struct arena *arena);

#endif
