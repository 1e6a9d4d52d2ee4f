/* local_socket.h - connections on the controller's own socket, where the kernel says who is
 * calling. */
#ifndef CONTROLLER_LOCAL_SOCKET_H
#define CONTROLLER_LOCAL_SOCKET_H

#include "net/acceptor.h"

/* Its context is the server. */
acceptor_fn local_socket_accept;

#endif
