/* in_sbatch.h - a script with only #PBS lines that is given to sbatch. It needs no cluster.
 *
 * The lines have PBS's meanings, and sbatch's own options override them. The job is Slurm's: it
 * starts where it was submitted, with the submitter's environment.
 */
#ifndef DIALECT_PBS_IN_SBATCH_H
#define DIALECT_PBS_IN_SBATCH_H

#include "dialect/pbs/request.h"
#include "dialect/slurm/request.h"

/* Whether the script has #PBS lines, and none of Slurm's. */
bool pbs_is_only_dialect(const struct buf *script);

/* Adds to Slurm's built request what PBS's built request says. */
MUST_USE enum err_code pbs_merge_into_slurm(const struct pbs_request *pbs,
                                            struct slurm_request *slurm, struct err *err);

#endif
