/* environment.h - the variables that tell a script about its job. */
#ifndef DIALECT_SLURM_ENVIRONMENT_H
#define DIALECT_SLURM_ENVIRONMENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "model/job.pb-c.h"

struct environment_facts {
    const Job *job; /* placed, and with its Batch */
    const char *cluster;
    pid_t script_pid;
};

/* Appends NAME=value strings, each ended by a NUL. */
void environment_add_job_variables(struct buf *out, const struct environment_facts *facts);

/* Whether NAME=value describes a job or step, so that an inherited copy would be about another.
 * Settings such as SLURM_CONF and SLURM_EXPORT_ENV do not. */
bool environment_describes_job(const char *entry);

#endif
