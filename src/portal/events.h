/* events.h - GET /events: the controller's bulletins, fanned out as server-sent events.
 *
 * The portal follows the cluster as a user with no role, so it has nothing to tell that some caller
 * may not see. It follows only while there are streams.
 */
#ifndef PORTAL_EVENTS_H
#define PORTAL_EVENTS_H

#include "portal/portal.h"

/* The caller owns the result, and frees it once every exchange is gone. */
struct events *events_new(struct portal *portal);
void events_free(struct events *events);

size_t events_count_streams(const struct events *events);

#endif
