/* programs.h - finding a program as a shell would. */
#ifndef CLI_PROGRAMS_H
#define CLI_PROGRAMS_H

#include "base/arena.h"

/* Looks along the PATH, unless the name has a slash, and then in `folder`, unless that is NULL.
 * The path lives in the arena; NULL if there is none. */
char *program_find(const char *name, const char *folder, struct arena *arena);

#endif
