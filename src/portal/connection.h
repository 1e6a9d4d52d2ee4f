/* connection.h - what front.c and exchange.c share. Private to them. */
#ifndef PORTAL_CONNECTION_H
#define PORTAL_CONNECTION_H

#include <event2/bufferevent.h>
#include <glib.h>
#include <netinet/in.h>

#include "portal/exchange.h"

struct connection {
    struct front *front;
    struct bufferevent *stream;
    struct evhttp_connection *http;
    struct exchange *exchange; /* NULL between requests */
    GQueue *queue;             /* the front's list that it is on, if any */
    GList link;
    int64_t since_ms;  /* when it fell idle, or else its next request began to arrive */
    size_t held_bytes; /* of that request, and of its answer until that is written */
};

/* For exchange.c. The exchange is freed on a later turn of the loop, and so is a doomed connection.
 */
void connection_finish_exchange(struct connection *connection);
void connection_doom(struct connection *connection);
void connection_release(struct connection *connection); /* its held bytes */

/* For front.c. */
struct exchange *exchange_new(struct portal *portal, struct connection *connection,
                              struct evhttp_request *http);
void exchange_lose(struct exchange *exchange);
void exchange_free(void *finished);

#endif
