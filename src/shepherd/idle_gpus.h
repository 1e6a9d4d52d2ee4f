/* idle_gpus.h - seeing that nothing else is computing on a job's GPUs before it starts. */
#ifndef SHEPHERD_IDLE_GPUS_H
#define SHEPHERD_IDLE_GPUS_H

#include <stdbool.h>

#include "base/err.h"
#include "model/agent.pb-c.h"

/* Only if the driver knows them, and only for root: an ordinary user's cluster shares its machine.
 */
bool idle_gpus_are_checked(const Launch *launch);

/* For a child of the shepherd, since it loads the driver's library and blocks. If the driver hangs,
 * it says so on standard output and exits with a failure. */
MUST_USE enum err_code idle_gpus_await(const Launch *launch, struct err *err);

#endif
