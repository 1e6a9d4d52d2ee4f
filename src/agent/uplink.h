/* uplink.h - the agent's connection to the controller, which it keeps trying to have.
 *
 * Without credentials that is the controller's socket in the same folder. With them it is a TLS
 * link, on which it also relays users' calls, hears of revocations and renews its certificate.
 */
#ifndef AGENT_UPLINK_H
#define AGENT_UPLINK_H

#include <event2/event.h>

#include "model/agent.pb-c.h"
#include "tls/credentials.h"

struct uplink;

/* Called only from the loop. Messages are borrowed. */
struct uplink_handlers {
    void (*connected)(void *context);
    void (*disconnected)(void *context);
    void (*message)(void *context, const ToAgent *message);
};

/* `credentials` may be NULL. They and `handlers` must outlive it. */
struct uplink *uplink_new(struct event_base *loop, struct credentials *credentials,
                          const struct uplink_handlers *handlers, void *context);
void uplink_free(struct uplink *uplink);

/* Opens the node's socket for commands, unless the controller's is in its place. */
MUST_USE enum err_code uplink_serve_commands(struct uplink *uplink, struct err *err);

/* Only while it is connected. */
void uplink_send(struct uplink *uplink, const void *message);

/* Gives up the connection, and tries for another. Not from within a handler. */
void uplink_hang_up(struct uplink *uplink, const char *why);

#endif
