/* node_list.h - nodes as they are listed, whole or folded (see FoldedNodes).
 *
 * Results live in the arena, and point into the core until the next event.
 */
#ifndef CORE_LISTING_NODE_LIST_H
#define CORE_LISTING_NODE_LIST_H

#include "core/state.h"

NodeInfo *node_describe(const struct core *core, size_t position, struct arena *arena);

/* Sets the cluster's nodes. `chosen` is NULL for all. */
void node_list_fill(const struct core *core, const ListCluster *asked, const struct bitmap *chosen,
                    ClusterInfo *cluster, struct arena *arena);

#endif
