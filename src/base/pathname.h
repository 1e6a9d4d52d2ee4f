/* pathname.h - paths as text. Nothing here looks at a file. */
#ifndef BASE_PATHNAME_H
#define BASE_PATHNAME_H

#include "base/arena.h"

/* `path` in full, from `folder` unless it starts with "/". The result has no ".", "..", "//" or
 * closing "/". */
NEVER_NULL char *pathname_tidy(struct arena *arena, const char *folder, const char *path);

/* Both must be tidy. What `path` has after `folder`: "" if they are the same, "/..." if it is
 * below it, and otherwise NULL. */
const char *pathname_below(const char *path, const char *folder);

#endif
