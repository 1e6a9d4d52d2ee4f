/* standby.h - what a controller does for commands while it does not lead: it relays their calls to
 * the leader, as a login node's agent would, or tells them why there is none.
 */
#ifndef CONTROLLER_STANDBY_H
#define CONTROLLER_STANDBY_H

#include "controller/server.h"
#include "store/lease.h"

struct standby;

/* standby_free cuts its commands off, and they call again. It accepts NULL. */
struct standby *standby_new(struct server *server);
void standby_free(struct standby *standby);

/* Called often. `why` is what to tell those who ask while there is no way to a leader. */
void standby_follow(struct standby *standby, const struct lease_view *view, const char *why);

#endif
