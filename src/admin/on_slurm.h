/* on_slurm.h - the site files that `drover up` writes for a cluster on Slurm. */
#ifndef ADMIN_ON_SLURM_H
#define ADMIN_ON_SLURM_H

#include "admin/commands.h"
#include "base/buf.h"

/* Set by the `env` file of a cluster in an allocation, which takes Slurm's own variables away. */
#define ON_SLURM_WITHIN_VARIABLE "DROVER_WITHIN"

/* Whether this process is in a job of Slurm's, and not in one of Drover's. */
bool on_slurm_is_within(void);

/* Each appends the text: for the allocation that this process is in, or for what --on asks. */
MUST_USE enum err_code on_slurm_describe_allocation(struct buf *text, struct err *err);
MUST_USE enum err_code on_slurm_describe(const struct arguments *arguments, struct buf *text,
                                         struct err *err);

#endif
