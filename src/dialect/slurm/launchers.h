/* launchers.h - the variables that send MPI libraries' own launchers to Drover's srun, and not to
 * a Slurm that may be installed beside it.
 */
#ifndef DIALECT_SLURM_LAUNCHERS_H
#define DIALECT_SLURM_LAUNCHERS_H

#include "base/variables.h"

/* What the user has set for a launcher stays. */
void launchers_point_at(const char *program_folder, struct variables *variables);

#endif
