/* wait.h - waiting for jobs to end. */
#ifndef CLI_OWN_WAIT_H
#define CLI_OWN_WAIT_H

#include "model/call.pb-c.h"

/* Reports the worst end, or an error, and gives the status to exit with. */
int wait_for_jobs(JobRef **jobs, size_t count);

#endif
