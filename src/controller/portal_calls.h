/* portal_calls.h - what a portal needs that the core does not have: the site's text, and a
 * certificate. */
#ifndef CONTROLLER_PORTAL_CALLS_H
#define CONTROLLER_PORTAL_CALLS_H

#include "controller/server.h"

/* Each replies, for a call that has been vetted; but see ReadSite. */
void portal_calls_give_site(struct connection *connection);
MUST_USE enum err_code portal_calls_certify(struct connection *connection, struct err *err);

#endif
