/* submission.h - what qsub and qrsh share: their options from every source, and the job. */
#ifndef CLI_SGE_SUBMISSION_H
#define CLI_SGE_SUBMISSION_H

#include "cli/q_command.h"
#include "dialect/sge/request.h"

/* Begins the options, with those of .sge_request at home and in the current directory. */
MUST_USE enum err_code sge_read_defaults(struct q_command *command, enum sge_command which,
                                         struct sge_options *options, struct err *err);

MUST_USE enum err_code sge_read_arguments(const struct q_command *command,
                                          struct sge_options *options, struct sge_list *operands,
                                          struct err *err);

/* Reports a mistake in the options, and gives the status to exit with. */
int sge_refuse_options(const struct err *err);

/* The same for a job that could not be made or was not accepted. */
int sge_reject(const struct err *err);

/* Builds the job, describes its submitter, and shows the notices. */
MUST_USE enum err_code sge_prepare(struct q_command *command, struct sge_options *options,
                                   const char *name, Submit **submit, struct err *err);

/* Ends each of -o and -e with a slash if it names a directory, as seen from here. */
void sge_mark_folders(JobRequest *request, struct arena *arena);

/* What a job that runs this command line is called. */
char *sge_command_name(const char *text, struct arena *arena);

#endif
