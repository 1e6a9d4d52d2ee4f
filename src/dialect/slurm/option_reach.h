/* option_reach.h - what each option of a job means to a heterogeneous job, and to a step. */
#ifndef DIALECT_SLURM_OPTION_REACH_H
#define DIALECT_SLURM_OPTION_REACH_H

#include "dialect/slurm/job_options.h"

/* Which components of a heterogeneous job may give the option. */
enum slurm_scope {
    SLURM_OF_FIRST,    /* later components may only repeat it */
    SLURM_OF_ANY,      /* any one may give it for the whole job */
    SLURM_OF_ANY_ONCE, /* likewise, and it is harmless if they differ */
    SLURM_OF_COMPONENT,
};

struct slurm_reach {
    enum slurm_scope scope;
    bool not_of_steps; /* inside a job srun ignores it, and says so if it was typed */
};

/* An option with no row is of the first component, and of steps too. */
extern const struct slurm_reach slurm_option_reach[SLURM_OPT_COUNT];

#endif
