/* idle_gpus.h - seeing that nothing else is computing on a job's GPUs before it starts. */
#ifndef SHEPHERD_IDLE_GPUS_H
#define SHEPHERD_IDLE_GPUS_H

#include <stdbool.h>

#include "base/err.h"
#include "model/agent.pb-c.h"

/* Only if the driver knows them, and only for root: an ordinary user's cluster shares its machine.
 */
bool idle_gpus_are_checked(const Launch *launch);

/* For a child of the shepherd, and returns only if it fails. The check says on standard output what
 * it has found, and exits with a failure. */
enum err_code idle_gpus_become_check(const Launch *launch, const char *program_folder,
                                     struct err *err);

#endif
