/* vitals.h - what the status and the metrics are both made of. None of it grows with the queue. */
#ifndef PORTAL_VITALS_H
#define PORTAL_VITALS_H

#include "cli/own/load.h"
#include "portal/pantry.h"

/* It points into the ingredients. */
struct vitals {
    const Health *health;
    const Statistics *statistics;
    const ClusterInfo *cluster;
    const FileSystemList *filesystems;
};

/* The whole of a handler, for a recipe that uses vitals_of. */
enum err_code vitals_serve(struct exchange *exchange, const struct recipe *recipe);

/* Only if there are replies. */
struct vitals vitals_of(const struct ingredients *from);

/* Of all the nodes if `partition` is NULL. */
struct load vitals_load(const struct vitals *vitals, const PartitionInfo *partition);

/* On how many nodes it is missing or hung. */
size_t vitals_troubled_nodes(const FileSystem *filesystem);

#endif
