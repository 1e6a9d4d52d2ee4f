/* nvml.h - NVIDIA's GPUs, through the driver's own library. It is loaded for each call, so that
 * nothing keeps a GPU open. Calls can take seconds, or hang with the driver.
 */
#ifndef GPU_NVML_H
#define GPU_NVML_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/node.pb-c.h"

/* Where the driver lists the device file of each MIG slice. */
#define NVML_MIG_MINORS "/proc/driver/nvidia-caps/mig-minors"

/* Whether the library is there. It does not call the driver. */
bool nvml_is_installed(void);

/* Adds, in the arena, each GPU that answers; of one that is sliced, each slice instead. It adds
 * none where there is no driver. */
void nvml_find_gpus(const char *mig_minors, struct arena *arena, Hardware *found);

/* ERR_TRY_LATER if a process is computing on the GPU with this UUID; ERR_SYSTEM if it is lost. */
MUST_USE enum err_code nvml_check_idle(const char *uuid, struct err *err);

#endif
