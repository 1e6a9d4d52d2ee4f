/* mounts.h - keeping watch on the node's file systems. The agent itself never touches one. */
#ifndef AGENT_MOUNTS_H
#define AGENT_MOUNTS_H

#include <stdbool.h>

#include "model/agent.pb-c.h"
#include "net/daemon.h"

struct mounts;

/* Called with each change, and with all that is known after a Welcome. The report is borrowed. */
typedef void mounts_report_fn(void *context, const MountReport *report);

/* Unless the node `is_real`, a path that will not do gets a stand-in in the daemon's folder. */
struct mounts *mounts_new(const struct daemon *daemon, bool is_real, mounts_report_fn *report,
                          void *context);
void mounts_free(struct mounts *mounts);

/* Watches those that it lists, and no others. */
void mounts_follow(struct mounts *mounts, const Welcome *welcome);

void mounts_check_now(struct mounts *mounts);

#endif
