/* pulse.h - gives the core its beats, and hangs up on the agents that it finds silent. */
#ifndef CONTROLLER_PULSE_H
#define CONTROLLER_PULSE_H

#include "controller/server.h"

/* The first beat is a whole period from now. Call it again when the site has changed. */
void pulse_start(struct server *server);
void pulse_stop(struct server *server);

#endif
