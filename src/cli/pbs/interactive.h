/* interactive.h - qsub -I: a job with no script, and a shell on its first node as its one step. */
#ifndef CLI_PBS_INTERACTIVE_H
#define CLI_PBS_INTERACTIVE_H

#include "cli/q_command.h"
#include "dialect/pbs/request.h"

/* Takes a request that is built and described, and gives the status to exit with. */
int pbs_run_interactively(struct q_command *command, struct pbs_request *request);

#endif
