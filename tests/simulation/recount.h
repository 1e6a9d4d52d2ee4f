/* recount.h - a core's counters against sums over its jobs' records, by arithmetic of its own. */
#ifndef SIMULATION_RECOUNT_H
#define SIMULATION_RECOUNT_H

#include "core/state.h"

void recount(struct core *core);

/* The use of each limit, as `accounts` lists it. */
void recount_limits(const struct core *core, const AccountList *accounts);

#endif
