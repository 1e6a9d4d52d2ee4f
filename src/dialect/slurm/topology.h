/* topology.h - the switches, as "scontrol show topology" lists them. */
#ifndef DIALECT_SLURM_TOPOLOGY_H
#define DIALECT_SLURM_TOPOLOGY_H

#include "base/buf.h"
#include "base/err.h"
#include "model/cluster.pb-c.h"

/* `name` is NULL for all, or a switch, or a host list for the switches that are over all of it. */
MUST_USE enum err_code slurm_add_topology(struct buf *out, const ClusterInfo *cluster,
                                          const char *name, struct err *err);

#endif
