/* failover.h - a controller on PostgreSQL is a standby until it holds the lease, and leads until
 * its term ends or a commit fails. Then it drops all that it had in hand, and is a standby again.
 *
 * Whoever leads next has a new epoch and loads the store afresh, even if it is the same process.
 * So a commit of unknown outcome needs no guess: it is in that load, or never will be.
 */
#ifndef CONTROLLER_FAILOVER_H
#define CONTROLLER_FAILOVER_H

#include "controller/server.h"

struct failover;

/* failover_close must follow, even on failure. */
MUST_USE enum err_code failover_new(struct server *server, struct failover **failover,
                                    struct err *err);

/* Once the server has stepped down and its readers are done. Gives up the lease. Fails if it had
 * stopped the loop, for a store that it can never use. Accepts NULL. */
MUST_USE enum err_code failover_close(struct failover *failover, struct err *err);

#endif
