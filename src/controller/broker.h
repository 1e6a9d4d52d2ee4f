/* broker.h - does the chores of core/nodes/allocations.h with Slurm's commands, one at a time and
 * off the event loop, and has the site told the size of the nodes that come.
 */
#ifndef CONTROLLER_BROKER_H
#define CONTROLLER_BROKER_H

#include "controller/server.h"

/* It lasts as long as the server's engine, and is freed first. broker_free accepts NULL. */
struct broker *broker_new(struct server *server);
void broker_free(struct broker *broker);

/* Call it when the site has changed. It costs nothing while the site has no pools. Accepts NULL. */
void broker_wake(struct broker *broker);

#endif
