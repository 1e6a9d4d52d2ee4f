/* feed.h - the replies to a call that follows the cluster (see model/live.proto).
 *
 * A bulletin is made only when the one before has gone out, so a slow follower costs no memory.
 */
#ifndef CONTROLLER_FEED_H
#define CONTROLLER_FEED_H

#include "controller/server.h"

/* Sets connection->feed, and sends the first bulletin. */
MUST_USE enum err_code feed_begin(struct connection *connection, struct err *err);

/* The last bulletin has gone out. */
void feed_go_on(struct feed *feed);

/* Before the core goes. Accepts NULL. */
void feed_free(struct feed *feed);

#endif
