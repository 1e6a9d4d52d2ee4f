/* sbatch_script.h - the script that sbatch submits: from a file, standard input or --wrap. */
#ifndef CLI_SLURM_SBATCH_SCRIPT_H
#define CLI_SLURM_SBATCH_SCRIPT_H

#include "base/buf.h"
#include "dialect/pbs/options.h"
#include "dialect/slurm/request.h"

/* The caller frees `text`, even after a failure. The rest is borrowed, or in the options' arena. */
struct sbatch_script {
    struct buf text;
    size_t start;         /* of the #! line */
    const char *path;     /* NULL unless it came from a file */
    const char *label;    /* for messages */
    const char *job_name; /* unless an option gives one */
    bool is_pbs;          /* its #PBS lines were read, for want of #SBATCH lines */
    struct pbs_options pbs;
};

/* Fills a zeroed script. `operand` is the file's name, or NULL if none was given. */
MUST_USE enum err_code sbatch_script_load(struct sbatch_script *script,
                                          struct slurm_job_options *options, const char *operand,
                                          struct err *err);

/* Reads its #SBATCH lines through `table`, or else its #PBS lines. */
MUST_USE enum err_code sbatch_script_read(struct sbatch_script *script,
                                          const struct option_table *table,
                                          struct slurm_job_options *options, struct err *err);

/* Adds what those #PBS lines say to a request that is otherwise whole. `environment` holds that of
 * its payload. */
MUST_USE enum err_code sbatch_script_add_pbs(struct sbatch_script *script,
                                             struct slurm_request *request, struct buf *environment,
                                             struct err *err);

#endif
