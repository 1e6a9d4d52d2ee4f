/* srun_address.h - where a step's tasks can reach the host that srun runs on. */
#ifndef CLI_SLURM_SRUN_ADDRESS_H
#define CLI_SLURM_SRUN_ADDRESS_H

#include "base/arena.h"
#include "model/step.pb-c.h"

/* The address that leads to the step's first node. No name is looked up, so where the site gives
 * that node only a name, this is the host's name. */
const char *srun_address(const Grant *grant, struct arena *arena);

#endif
