/* relay.h - one connection of a browser to the apps' origin, and the one to an app that serves it.
 *
 * Requests go one at a time, and each is checked. Bodies and WebSockets are passed on as they come,
 * and a side is read only while the other keeps up.
 */
#ifndef PORTAL_APPS_RELAY_H
#define PORTAL_APPS_RELAY_H

#include "portal/apps/origin.h"

struct relay;

/* Takes over `fd`. The relay is on one of the origin's queues until it ends, or is freed. */
void relay_start(struct app_origin *origin, int fd);
void relay_free(struct relay *relay);

#endif
