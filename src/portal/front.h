/* front.h - a port on which the portal speaks HTTP, with TLS if the portal has that.
 *
 * It bounds what a stranger can cost: the size of a request, the time that it takes to arrive, the
 * bytes of all those and of their unsent answers, and the number of connections. To make room it
 * closes the connection that has gone longest without a request. It checks nothing else; see
 * guard.h.
 */
#ifndef PORTAL_FRONT_H
#define PORTAL_FRONT_H

#include "portal/exchange.h"

enum {
    FRONT_MOST_BODY_BYTES = 8 << 20,
    FRONT_MOST_HEADER_BYTES = 32 << 10,
};

struct front;

/* A handler, as in exchange.h, for every request. */
typedef enum err_code front_fn(void *context, struct exchange *exchange, struct err *err);

/* Takes over `fd`, from tcp_listen. */
struct front *front_new(struct portal *portal, int fd, front_fn *serve, void *context);

/* Every held exchange is told that it is gone. Accepts NULL. */
void front_free(struct front *front);

#endif
