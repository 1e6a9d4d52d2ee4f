/* site_audit.h - a change of the site file, for the audit log. */
#ifndef CONTROLLER_SITE_AUDIT_H
#define CONTROLLER_SITE_AUDIT_H

#include "controller/server.h"

/* Adds an entry with the lines that differ, for each of the peers in `askers` that is still there.
 * If there is none, as at start-up, the entry is the controller's own. */
void site_audit_record(struct server *server, const GArray *askers, const char *before,
                       const char *after);

#endif
