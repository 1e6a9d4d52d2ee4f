/* launchers.h - the variables that send MPI libraries' own launchers to Drover's srun, and not to
 * a Slurm that may be installed beside it.
 */
#ifndef DIALECT_SLURM_LAUNCHERS_H
#define DIALECT_SLURM_LAUNCHERS_H

#include "base/arena.h"

/* Mends the first `*count` NAME=value strings of an array that grows by ARENA_PUSH. What the user
 * has set for a launcher stays. */
void launchers_point_at(const char *program_folder, char ***variables, size_t *count,
                        struct arena *arena);

#endif
