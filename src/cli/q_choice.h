/* q_choice.h - picks the dialect of a call to qsub or its kin, and runs that dialect's command. */
#ifndef CLI_Q_CHOICE_H
#define CLI_Q_CHOICE_H

#include "cli/q_command.h"
#include "cli/q_evidence.h"

#define DIALECT_VARIABLE "DROVER_DIALECT"

/* Each is the whole of a main(). `among` is a set of dialects. */
int q_choose_and_run(int argc, char **argv, q_evidence_fn *look, q_fn *pbs, q_fn *sge);
int q_choose_and_submit(int argc, char **argv, unsigned among, q_fn *pbs, q_fn *sge);

/* For a command that only PBS has. */
int q_run_pbs(int argc, char **argv, q_fn *pbs);

#endif
