/* submitter.h - submits a trace's jobs to a core, as the people whom the trace names. */
#ifndef SIM_SUBMITTER_H
#define SIM_SUBMITTER_H

#include "core/core.h"
#include "sim/machine.h"
#include "sim/trace.h"

struct submitter;

/* In a pool, jobs ask for no memory and no GPUs. The core and the machine must outlive the result,
 * which the caller owns. */
struct submitter *submitter_new(struct core *core, const struct machine *machine);
void submitter_free(struct submitter *submitter);

/* Gives the id that the core gave the job. */
MUST_USE enum err_code submitter_submit(struct submitter *submitter, const struct trace_job *job,
                                        uint64_t *id, struct err *err);

#endif
