/* site_watch.h - the portal's copy of the site that is in force, which the controller gives it. */
#ifndef PORTAL_SITE_WATCH_H
#define PORTAL_SITE_WATCH_H

#include "portal/portal.h"

/* Sets the portal's `site` and `settings`, and keeps the first current from then on. It blocks.
 * site_watch_free accepts NULL. */
MUST_USE enum err_code site_watch_new(struct portal *portal, struct site_watch **watch,
                                      struct err *err);
void site_watch_free(struct site_watch *watch);

#endif
