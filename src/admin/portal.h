/* portal.h - starting and stopping a cluster's portal.
 *
 * `drover up` gives one to a cluster that it has made. On a site's machines it starts one only
 * where `drover portal start` has been run.
 */
#ifndef ADMIN_PORTAL_H
#define ADMIN_PORTAL_H

#include "admin/cluster.h"
#include "admin/commands.h"
#include "site/site.h"

/* For `drover up`, once the rest is running. `site` may be NULL. A cluster is of use without its
 * portal, so a failure is only a warning. It sets the cluster's portal_address. */
void portal_settle(struct cluster *cluster, const struct site *site,
                   const struct arguments *arguments);

/* Its lines in the summary. Where the cluster is the caller's own, the address logs them in. */
void portal_say(struct cluster *cluster);

#endif
