/* programs.h - finding a program as a shell would, and running one of Drover's own. */
#ifndef CLI_PROGRAMS_H
#define CLI_PROGRAMS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"

/* Looks along the PATH, unless the name has a slash, and then in `folder`, unless that is NULL.
 * The path lives in the arena; NULL if there is none. */
char *program_find(const char *name, const char *folder, struct arena *arena);

struct own_program {
    const char *name; /* of a file beside the running program */
    char *const *argv;
    char *const *variables;
    int input;
    int output;
    const char *folder; /* NULL for the current one */
};

/* Returns when it has ended. It shares our standard error. */
MUST_USE enum err_code program_run_own(const struct own_program *program, bool *succeeded,
                                       struct err *err);

#endif
