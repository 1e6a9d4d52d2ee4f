/* srun_broadcast.h - srun's --bcast, which has sbcast copy the program to the step's nodes. */
#ifndef CLI_SLURM_SRUN_BROADCAST_H
#define CLI_SLURM_SRUN_BROADCAST_H

#include "base/arena.h"
#include "base/err.h"
#include "model/step.pb-c.h"

/* Gives sbcast's command line, in the arena, and puts the copy's path in place of *program.
 * `destination` is NULL for a name of its own in `folder`, the step's working directory. */
MUST_USE enum err_code srun_broadcast_command(const Step *step, const char *destination,
                                              const char *folder, char **program,
                                              struct arena *arena, char ***words, struct err *err);

#endif
