/* parts.h - the parts of the portal that keep state. */
#ifndef PORTAL_PARTS_H
#define PORTAL_PARTS_H

#include "portal/portal.h"

/* Takes the ports and keys, while the portal may still be root. */
MUST_USE enum err_code parts_prepare(struct portal *portal, struct err *err);

/* After it has given that up. */
MUST_USE enum err_code parts_start(struct portal *portal, struct err *err);

/* Whatever came of those two. */
void parts_stop(struct portal *portal);

#endif
