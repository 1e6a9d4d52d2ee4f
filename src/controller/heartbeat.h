/* heartbeat.h - gives the core its beats, and hangs up on the agents that it finds silent. */
#ifndef CONTROLLER_HEARTBEAT_H
#define CONTROLLER_HEARTBEAT_H

#include "controller/server.h"

/* The first beat is a whole period from now. Call it again when the site has changed. */
void heartbeat_start(struct server *server);
void heartbeat_stop(struct server *server);

#endif
