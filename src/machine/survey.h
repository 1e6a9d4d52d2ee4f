/* survey.h - what this machine has, as far as this process may use it. */
#ifndef MACHINE_SURVEY_H
#define MACHINE_SURVEY_H

#include <hwloc.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/node.pb-c.h"

/* The caller destroys it. */
MUST_USE enum err_code survey_topology(hwloc_topology_t *topology, struct err *err);

/* Its CPUs, their features, its memory and its GPUs, in the arena. Sockets, cores and threads are 0
 * if they have no regular layout. */
MUST_USE enum err_code survey_machine(struct arena *arena, Hardware **found, struct err *err);

/* The size of the file system that holds `folder`, or would if it were made. It can block. */
uint64_t survey_space_mib(const char *folder);

#endif
