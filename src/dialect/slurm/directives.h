/* directives.h - a batch script as sbatch reads it: the #! line and the #SBATCH lines. */
#ifndef DIALECT_SLURM_DIRECTIVES_H
#define DIALECT_SLURM_DIRECTIVES_H

#include "base/buf.h"
#include "dialect/slurm/job_options.h"

/* ERR_INVALID unless `script` starts with "#!". Blank space before that is allowed, and *start is
 * the offset of what is to be run. `name` is for messages. */
MUST_USE enum err_code slurm_check_script(const struct buf *script, const char *name, size_t *start,
                                          struct err *err);

/* Applies the directives above the first command through `table`, whose rows get `options` as
 * their settings. Lines that look like directives but are not obeyed give notices. */
MUST_USE enum err_code slurm_read_directives(const struct buf *script, const char *name,
                                             const struct option_table *table,
                                             struct slurm_job_options *options, struct err *err);

#endif
