/* step_drive.h - runs a granted step to its end: its messages, signals and news. */
#ifndef CLI_STEP_DRIVE_H
#define CLI_STEP_DRIVE_H

#include <stdbool.h>
#include <stdint.h>

#include "model/call.pb-c.h"
#include "model/tree.pb-c.h"
#include "net/attendance.h"

/* How the command that runs a step behaves meanwhile. */
struct step_manner {
    Plan *plan;
    int64_t wait_s; /* for the other tasks, after the first ends; 0 for ever */
    bool is_quiet;
    bool is_verbose;
    bool hides_statuses;     /* the command's own exit status says enough */
    bool quits_on_interrupt; /* else the first Ctrl-C shows the tasks' states, */
    bool passes_interrupt;   /* or is passed on to them */
};

/* `attendance` is the step's. Tells the controller that the step is over, and with `job_too` its
 * job. Returns the status to exit with. */
int step_drive(const struct step_manner *manner, const StepGranted *granted,
               struct attendance *attendance, bool job_too);

/* Tells the controller of a step that was granted but cannot be run. */
void step_abandon(const StepGranted *granted, bool job_too);

#endif
