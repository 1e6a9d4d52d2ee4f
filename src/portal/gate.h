/* gate.h - the portal's own port, and the steps that each request to it passes: its Host, its
 * route, its caller and their rate, its origin, its arguments, and then its handler. */
#ifndef PORTAL_GATE_H
#define PORTAL_GATE_H

#include "portal/portal.h"

/* Takes over `fd`, from tcp_listen. */
struct gate *gate_new(struct portal *portal, int fd);

/* Ends every exchange. Accepts NULL. */
void gate_free(struct gate *gate);

#endif
