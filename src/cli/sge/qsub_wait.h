/* qsub_wait.h - what qsub does for -now and -sync, once it has printed the id. */
#ifndef CLI_SGE_QSUB_WAIT_H
#define CLI_SGE_QSUB_WAIT_H

#include "dialect/sge/options.h"

/* Gives the status to exit with. A signal that ends the wait deletes the job. */
int qsub_wait(const struct sge_options *options, uint64_t job_id, struct arena *arena);

#endif
