/* relay.h - a node's or a standby's socket for commands. Each connection's one call goes up the
 * link, unread, with the kernel's word on who made it, and its replies come back.
 *
 * The relay keeps nothing that must survive: when the link or the agent goes, commands are cut
 * off, and send their calls again with the same key.
 */
#ifndef TLS_RELAY_H
#define TLS_RELAY_H

#include <event2/event.h>
#include <stdbool.h>

#include "model/link.pb-c.h"

enum {
    RELAY_CONGESTED_BYTES = 256 << 10 /* unsent on the link */
};

struct relay;

/* Called only while the link is up. */
typedef void relay_send_fn(void *context, const LinkUp *message);

/* Takes over `fd`, which is listening. The link is down at first. relay_free accepts NULL. */
struct relay *relay_new(struct event_base *loop, int fd, relay_send_fn *send_up, void *context);
void relay_free(struct relay *relay);

void relay_link_up(struct relay *relay);

/* Commands are told `why` until it is up again. */
void relay_link_down(struct relay *relay, const char *why);

/* While the link is congested, calls are held. They then go up in turns, user by user. */
void relay_set_congested(struct relay *relay, bool congested);

void relay_hear(struct relay *relay, const RelayedReply *reply);

#endif
