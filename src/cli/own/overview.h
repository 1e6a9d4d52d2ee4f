/* overview.h - the cluster at a glance, as `drover top` shows it. */
#ifndef CLI_OWN_OVERVIEW_H
#define CLI_OWN_OVERVIEW_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/call.pb-c.h"

/* Lines on the nodes, on how much of them is in use, and on how many of the jobs run and wait. */
void overview_add(struct buf *out, const ClusterInfo *cluster, const JobList *jobs, bool only_own);

/* Those that run come first, and then those that wait, as they stand in the queue. */
void overview_sort(JobList *jobs);

#endif
