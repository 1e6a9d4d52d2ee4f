/* submitter.h - submits a trace's jobs to a core, as the people whom the trace names. */
#ifndef SIM_SUBMITTER_H
#define SIM_SUBMITTER_H

#include "core/core.h"
#include "sim/trace.h"

struct submitter;

/* With `cpus_only`, jobs ask for no memory and no GPUs. The site must outlive the result, which the
 * caller owns. */
struct submitter *submitter_new(const struct site *site, bool cpus_only);
void submitter_free(struct submitter *submitter);

/* Gives the id that the core gave the job. */
MUST_USE enum err_code submitter_submit(struct submitter *submitter, struct core *core,
                                        const struct trace_job *job, uint64_t *id, struct err *err);

#endif
