/* node.h - one node of a step's tree: runs its own tasks, and relays for the nodes below it. */
#ifndef STEP_NODE_H
#define STEP_NODE_H

#include "model/tether.pb-c.h"

/* Returns when the step is over here, and the shepherd has been told how it ended. */
void node_run(const StepSetup *setup);

#endif
