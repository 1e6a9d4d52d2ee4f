/* shell.h - the shells that start a job's script or command, where its dialect asks for one.
 *
 * Vectors end with NULL and live in the arena.
 */
#ifndef DIALECT_SHELL_H
#define DIALECT_SHELL_H

#include "base/arena.h"
#include "base/variables.h"
#include "model/agent.pb-c.h"

char *shell_of_owner(const Job *job);

/* The program that is to read the script; NULL if its #! line decides. */
char *shell_interpreter(const Launch *launch);

/* Has the owner's login shell read its profile and then become `arguments`. A profile may reset the
 * PATH, so Drover's commands, and the PATH of `sent` if it has one, are put back if they have gone.
 * If `variables`, the process's own, is not NULL, those of them that were sent win over the
 * profile.
 */
char **shell_wrap_in_login(const Job *job, char **arguments, ProtobufCBinaryData sent,
                           struct variables *variables, const char *program_folder,
                           struct arena *arena);

#endif
