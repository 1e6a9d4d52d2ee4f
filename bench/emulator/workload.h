/* workload.h - the planned jobs, as the calls that their users' sbatch would make.
 *
 * Each user has an environment and a folder, and each shape a script. The jobs of every second
 * shape also have an argument of their own, as those of a parameter sweep do.
 */
#ifndef EMULATOR_WORKLOAD_H
#define EMULATOR_WORKLOAD_H

#include "base/arena.h"
#include "emulator/inputs.h"
#include "model/call.pb-c.h"

struct workload;

/* The caller owns the result, even on failure. */
MUST_USE enum err_code workload_load(struct workload **workload, struct err *err);
void workload_free(struct workload *workload);

/* Past its end, the plan starts again. */
const struct planned_job *workload_job(const struct workload *workload, uint64_t position);

/* All but its stream. `after` is the id of the job that it follows, or 0. */
MUST_USE enum err_code workload_call(struct workload *workload, uint64_t position, uint64_t after,
                                     struct arena *arena, RelayedCall *call, struct err *err);

#endif
