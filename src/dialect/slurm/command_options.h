/* command_options.h - the whole tables of sbatch, srun and salloc, which share most rows. */
#ifndef DIALECT_SLURM_COMMAND_OPTIONS_H
#define DIALECT_SLURM_COMMAND_OPTIONS_H

#include "dialect/slurm/job_options.h"

enum slurm_command {
    SLURM_SBATCH,
    SLURM_SRUN,
    SLURM_SALLOC,
};

/* It lives in the arena. The caller's `last` rows are written for sbatch, as the shared ones are:
 * each command reads them from variables of its own. */
struct option_table slurm_command_table(enum slurm_command command, const struct option_table *last,
                                        struct arena *arena);

#endif
