/* job_command.h - what sbatch, srun and salloc share: reading their options, and describing a job.
 */
#ifndef CLI_JOB_COMMAND_H
#define CLI_JOB_COMMAND_H

#include "cli/allocation.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/command_options.h"
#include "dialect/slurm/request.h"
#include "model/tree.pb-c.h"

/* All that the calls below make lives in its arena. It must not move. */
struct job_command {
    struct slurm_job_options options; /* first: see job_options.h */
    struct slurm_common common;
    struct option_table table;
    struct arena arena;
    char **words; /* the whole command line */
    size_t word_count;
    char **operands; /* NULL-ended */
    size_t operand_count;
    char ***commands; /* the operands of each component; `operands` are the first that has any */
    size_t command_count;
};

/* Reads the command line into a zeroed command, whose arena the caller frees. */
MUST_USE enum err_code job_command_begin(struct job_command *command, enum slurm_command which,
                                         int argc, char **argv, struct err *err);

/* NULL-ended. A component with no command has that of the next, or else of the last that has one.
 */
char **job_command_of(const struct job_command *command, size_t component);

MUST_USE enum err_code job_command_read_variables(struct job_command *command, struct err *err);

/* Reports a failure of either, and gives the status to exit with. */
int job_command_refuse(struct job_command *command, const struct err *err);

/* Fills in what a request is built from. */
MUST_USE enum err_code job_command_open_request(struct job_command *command,
                                                struct slurm_request *request, struct err *err);

/* Adds the facts about the submitter, and the name unless the job has one. */
void job_command_describe(struct job_command *command, JobRequest *job, const char *name);

/* Puts the options that only steps act on into this process's environment, for srun to find. */
void job_command_leave_for_steps(const struct job_command *command);

/* Reads --x11, and fails before anything is queued if there is no display to forward. */
MUST_USE enum err_code job_command_read_x11(const struct job_command *command, X11Nodes *nodes,
                                            struct err *err);

/* Gives an allocation its arena, and what --immediate and --quiet say. */
MUST_USE enum err_code job_command_set_up_allocation(struct job_command *command,
                                                     struct allocation *allocation,
                                                     struct err *err);

/* Shows the notices, and with --verbose the options in force. */
void job_command_show_options(struct job_command *command);

/* Reports a request that could not be built, and gives the status to exit with. */
int job_command_reject(const struct slurm_request *request, const char *context,
                       const struct err *err);

/* Submits, and shows the controller's notices, and the forecast of --test-only. */
MUST_USE enum err_code job_command_submit(struct job_command *command, Submit *submit,
                                          uint64_t *job_id, struct err *err);

#endif
