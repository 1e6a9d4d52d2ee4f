/* leftovers.h - what killed shepherds have left: processes in cgroups, the cgroups, and folders. */
#ifndef SHEPHERD_LEFTOVERS_H
#define SHEPHERD_LEFTOVERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "shepherd/cgroup_tree.h"

struct leftovers {
    bool dying;  /* some processes are not yet gone, so sweep again soon */
    bool elders; /* an earlier spawner's shepherds are alive, and nobody will see them die */
};

/* Removes what no living shepherd of this agent's folder claims, spares too. Folders are left for a
 * sweep that finds nothing dying, and each is waited for as erase_tree does; with a negative
 * patience they are all left. `own` are the caller's living shepherds. */
struct leftovers leftovers_sweep(const struct cgroup_tree *tree, const pid_t *own, size_t own_count,
                                 int patience_ms);

#endif
