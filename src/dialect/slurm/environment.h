/* environment.h - the variables that tell a script, salloc's command or a task about its job. */
#ifndef DIALECT_SLURM_ENVIRONMENT_H
#define DIALECT_SLURM_ENVIRONMENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/variables.h"
#include "model/step.pb-c.h"

enum environment_audience {
    FOR_SCRIPT,
    FOR_ALLOCATION, /* salloc's command, which is on none of the job's nodes */
    FOR_TASK,
};

struct environment_facts {
    const Job *job; /* placed, and with its Batch */
    const char *cluster;
    pid_t pid;
    enum environment_audience audience;
    /* For a task. */
    const Step *step;
    size_t share; /* among the step's */
    size_t local; /* among the share's tasks */
};

/* Appends NAME=value strings, each ended by a NUL. */
void environment_add_job_variables(struct buf *out, const struct environment_facts *facts);

/* Whether NAME=value describes a job or step, so that an inherited copy would be about another.
 * Settings such as SLURM_CONF and SLURM_EXPORT_ENV do not. */
bool environment_describes_job(const char *entry);
bool environment_describes_step(const char *entry);

/* For a node in an allocation of Slurm's, to which the submitter's shell may know the way. */
void environment_hide_outer_slurm(struct variables *variables, const char *program_folder);

/* What a fresh environment starts from, where it is not set. */
void environment_add_login_defaults(struct variables *variables, const Owner *owner,
                                    const char *program_folder);

/* Sets PWD, in a process that has entered `folder`. */
void environment_set_working_folder(struct variables *variables, const char *folder);

#endif
