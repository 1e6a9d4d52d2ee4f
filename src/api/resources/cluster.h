/* cluster.h - partitions, licences, reservations and the controller's statistics. */
#ifndef API_RESOURCES_CLUSTER_H
#define API_RESOURCES_CLUSTER_H

#include <jansson.h>

#include "model/cluster.pb-c.h"

/* A Partition of the description, which the caller owns. */
json_t *cluster_describe_partition(const ClusterInfo *cluster, const PartitionInfo *partition);

#endif
