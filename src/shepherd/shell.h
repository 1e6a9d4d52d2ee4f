/* shell.h - the shells that run a script which asks for one. For the script's own process.
 *
 * Vectors end with NULL and live in the arena.
 */
#ifndef SHEPHERD_SHELL_H
#define SHEPHERD_SHELL_H

#include "base/variables.h"
#include "model/agent.pb-c.h"

/* The program that is to read the script; NULL if its #! line decides. */
char *shell_interpreter(const Launch *launch);

/* Has the owner's login shell read its profile and then become `arguments`. A profile may reset
 * the PATH, so `kept_path` is put back in front if it has gone. */
char **shell_wrap_in_login(const Job *job, char **arguments, const char *kept_path,
                           struct variables *variables);

#endif
