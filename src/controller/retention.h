/* retention.h - drives passes of store/expiry.h while the controller leads.
 *
 * Files are written on a thread of its own. Deletions join the core's commits, one batch at a time.
 */
#ifndef CONTROLLER_RETENTION_H
#define CONTROLLER_RETENTION_H

#include "controller/server.h"

/* Starts afresh, on the site in force. */
void retention_start(struct server *server);

/* Gives up the pass in hand, if there is one. */
void retention_stop(struct server *server);

#endif
