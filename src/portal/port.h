/* port.h - where the portal listens. */
#ifndef PORTAL_PORT_H
#define PORTAL_PORT_H

#include "portal/portal.h"

/* Whether only this machine can connect. */
bool port_is_on_loopback(const struct portal *portal);

/* Listens at the portal's address. If `wanted` is 0, it takes the port that the file `memory` of
 * its folder holds, or if that is in use a free one, which it leaves there. */
MUST_USE enum err_code port_open(const struct portal *portal, uint32_t wanted, const char *memory,
                                 int *fd, struct err *err);

/* Leaves the address for browsers in the folder, for `drover up`. */
MUST_USE enum err_code port_announce(const struct portal *portal, struct err *err);

#endif
