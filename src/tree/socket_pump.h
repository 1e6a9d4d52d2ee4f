/* socket_pump.h - carries bytes both ways between two sockets, and holds one piece for each way. */
#ifndef TREE_SOCKET_PUMP_H
#define TREE_SOCKET_PUMP_H

#include "tree/loop.h"

struct socket_pump;

/* The sockets stay the caller's, and may be blocking. The caller frees the result. */
struct socket_pump *socket_pump_new(int client, int server);

void socket_pump_watch(struct socket_pump *pump, struct loop *loop);

/* Once either has hung up, and what it sent before has been passed on. */
bool socket_pump_is_done(const struct socket_pump *pump);

#endif
