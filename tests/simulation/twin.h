/* twin.h - a second core, loaded from the leader's store, against the one that has been running. */
#ifndef SIMULATION_TWIN_H
#define SIMULATION_TWIN_H

#include "head.h"

/* The leader must be at rest. */
void twin_compare(struct head *leader);

#endif
