/* cluster.h - partitions, licences, reservations and the controller's statistics. */
#ifndef API_RESOURCES_CLUSTER_H
#define API_RESOURCES_CLUSTER_H

#include <jansson.h>

#include "base/arena.h"
#include "model/cluster.pb-c.h"

/* Fills an empty object as the schema Partition. */
void cluster_describe_partition(json_t *row, const ClusterInfo *cluster,
                                const PartitionInfo *partition, struct arena *arena);

#endif
