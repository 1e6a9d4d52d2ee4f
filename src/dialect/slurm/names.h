/* names.h - Slurm's words for the states of jobs and for their reasons. The strings are static. */
#ifndef DIALECT_SLURM_NAMES_H
#define DIALECT_SLURM_NAMES_H

#include <stdint.h>

#include "base/err.h"
#include "model/job.pb-c.h"

/* A set of states is a mask of these bits. */
#define SLURM_STATE_BIT(state) (UINT32_C(1) << (state))
#define SLURM_ACTIVE_STATES \
    (SLURM_STATE_BIT(JOB_STATE__RUNNING) | SLURM_STATE_BIT(JOB_STATE__SUSPENDED) | \
     SLURM_STATE_BIT(JOB_STATE__COMPLETING))

const char *slurm_state_name(JobState state);       /* "PENDING" */
const char *slurm_state_short_name(JobState state); /* "PD" */
const char *slurm_reason_name(Reason reason);       /* "JobHeldUser"; "None" for no reason */

/* Reads "pd,Running" or "all". A Slurm state that no job here can have adds nothing to the set. */
MUST_USE enum err_code slurm_parse_states(const char *text, uint32_t *states, struct err *err);

/* For --helpstate and --helpreason: a name on each line. */
void slurm_print_state_names(void);
void slurm_print_reason_names(void);

#endif
