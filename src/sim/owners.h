/* owners.h - which of a trace's people own which of a site's condos. */
#ifndef SIM_OWNERS_H
#define SIM_OWNERS_H

#include "sim/machine.h"
#include "sim/trace.h"

enum dealing {
    DEAL_NOBODY,
    DEAL_USERS,
    DEAL_GROUPS,
};

/* Adds to the condos' owners those whom the trace shows to be among them. If there is dealing, that
 * takes the place of the owners whom the site names. The trace must outlive the machine's use. */
void owners_settle(struct machine *machine, const struct trace *trace, enum dealing dealing);

#endif
