/* personal.h - the cluster that `drover up` makes for a site with pools.
 *
 * It is a head that serves only its owner, on a port of its own since others may run theirs on the
 * same machine. Its agent is a login node's, which `srun` needs.
 */
#ifndef ADMIN_PERSONAL_H
#define ADMIN_PERSONAL_H

#include "admin/cluster.h"
#include "site/site.h"

bool personal_is(struct cluster *cluster);

/* Makes the cluster such a one, or no longer, as the installed site needs; and if it is one, starts
 * it. `site`, `listen` and `log_level` may be NULL. */
MUST_USE enum err_code personal_settle(struct cluster *cluster, const struct site *site,
                                       const char *listen, const char *log_level, struct err *err);

/* Returns once Slurm lists none of its allocations. It does nothing for any other cluster. */
MUST_USE enum err_code personal_give_back(struct cluster *cluster, struct err *err);

#endif
