/* option_rows.h - all that is known of an option of sbatch, srun or salloc. */
#ifndef DIALECT_SLURM_OPTION_ROWS_H
#define DIALECT_SLURM_OPTION_ROWS_H

#include "dialect/slurm/translate.h"

/* Which components of a heterogeneous job may give the option. */
enum slurm_scope {
    SLURM_OF_FIRST,    /* later components may only repeat it */
    SLURM_OF_ANY,      /* any one may give it for the whole job */
    SLURM_OF_ANY_ONCE, /* likewise, and it is harmless if they differ */
    SLURM_OF_COMPONENT,
};

struct slurm_option_row {
    const char *name; /* these four are as in base/options.h */
    char letter;
    const char *value;
    const char *help;
    /* With blanks between; a later one wins. SBATCH_X is SLURM_X to srun, and SALLOC_X to salloc.
     */
    const char *variables;
    const char *alias;
    unsigned only; /* a bit for each enum slurm_command that has it; 0 if all do */
    bool is_list;  /* every mention adds to it */

    /* Where they differ from the above. */
    struct {
        const char *value;
        const char *help;
        const char *variables;
    } srun;
    const char *salloc_help;

    enum slurm_scope scope;
    bool not_of_steps;     /* inside a job srun ignores it, and says so if it was typed */
    const char *for_steps; /* the variable that takes it to srun, as NAME[=WHAT_NO_VALUE_MEANS] */
    struct slurm_meaning job;
    struct slurm_meaning step;
};

/* From job_option_table.h. */
extern const struct slurm_option_row slurm_option_rows[SLURM_OPT_COUNT];

/* An option that has no setting of its own: it sets another's, is ignored, or is refused. */
struct slurm_other_row {
    unsigned only;
    struct option_spec option;
};

extern const struct slurm_other_row slurm_other_rows[];
extern const size_t slurm_other_row_count;

#endif
