/* hosts.h - the nodes that a chunk names, and the groups that a job keeps to, as constraints. */
#ifndef SCHED_DEMAND_HOSTS_H
#define SCHED_DEMAND_HOSTS_H

#include "sched/demand/demand.h"

bool name_is_pattern(const char *name);

/* Keeps the demand's constraint and preference to the chunk's hosts. */
MUST_USE enum err_code hosts_narrow(struct demand *demand, const struct site *site,
                                    const Chunk *chunk, struct err *err);

/* Gives both a set for each value of `group_by`, unless that is empty. */
MUST_USE enum err_code hosts_group(struct demand *demand, const struct site *site,
                                   const char *group_by, struct err *err);

/* Leaves the nodes that have the chunk's sockets and cores. */
MUST_USE enum err_code hosts_match_sockets(struct demand *demand, const struct site *site,
                                           const Chunk *chunk, struct err *err);

#endif
