/* locals.h - connections on the controller's own socket, where the kernel says who is calling. */
#ifndef CONTROLLER_LOCALS_H
#define CONTROLLER_LOCALS_H

#include "net/acceptor.h"

/* Its context is the server. */
acceptor_fn locals_accept;

#endif
