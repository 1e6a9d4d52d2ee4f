/* cluster_list.h - the answer to ListCluster: nodes, partitions, licences and switches. */
#ifndef CORE_LISTING_CLUSTER_LIST_H
#define CORE_LISTING_CLUSTER_LIST_H

#include "core/state.h"

/* It lives in the arena, and points into the core until the next event. `asked` may be NULL. */
ClusterInfo *cluster_list_make(const struct core *core, const ListCluster *asked,
                               struct arena *arena);

#endif
