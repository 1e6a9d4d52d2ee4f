/* node_listing.h - nodes one by one, for scontrol's records and for JSON. */
#ifndef CLI_SLURM_NODE_LISTING_H
#define CLI_SLURM_NODE_LISTING_H

#include "base/arena.h"
#include "dialect/slurm/records.h"

/* One for each of the cluster's nodes, in the arena. */
struct slurm_listed_node *node_listing_new(const ClusterInfo *cluster, struct arena *arena);

void node_listing_print_json(const struct slurm_listed_node *nodes, size_t count);

#endif
