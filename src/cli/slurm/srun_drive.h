/* srun_drive.h - runs a granted step to its end: its messages, signals and news. */
#ifndef CLI_SLURM_SRUN_DRIVE_H
#define CLI_SLURM_SRUN_DRIVE_H

#include "dialect/slurm/step_request.h"
#include "net/attendance.h"

/* `attendance` is the step's. Tells the controller that the step is over, and with `job_too` its
 * job. Returns the status to exit with. */
int srun_drive(const struct slurm_step_request *request, const StepGranted *granted,
               struct attendance *attendance, bool job_too);

/* Tells the controller of a step that was granted but cannot be run. */
void srun_abandon(const StepGranted *granted, bool job_too);

#endif
