/* figures.h - what the status and the metrics are both made of. None of it grows with the queue. */
#ifndef PORTAL_FIGURES_H
#define PORTAL_FIGURES_H

#include "cli/own/load.h"
#include "portal/cache.h"

/* It points into the source. */
struct figures {
    const Health *health;
    const Statistics *statistics;
    const ClusterInfo *cluster;
    const FileSystemList *filesystems;
};

/* The whole of a handler, for a rule that uses figures_of. */
enum err_code figures_serve(struct exchange *exchange, const struct cache_rule *rule);

/* Only if there are replies. */
struct figures figures_of(const struct cache_source *from);

/* Of all the nodes if `partition` is NULL. */
struct load figures_load(const struct figures *figures, const PartitionInfo *partition);

/* On how many nodes it is missing or hung. */
size_t figures_troubled_nodes(const FileSystem *filesystem);

#endif
