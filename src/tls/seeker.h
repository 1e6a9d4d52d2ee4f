/* seeker.h - finds which of a cluster's controllers leads, by dialling them all at once.
 *
 * The first to send a Greeting wins, unless its epoch is older than one already seen. While any is
 * still being dialled, those that have failed are tried again, so one that hangs delays nothing.
 */
#ifndef TLS_SEEKER_H
#define TLS_SEEKER_H

#include "net/channel.h"
#include "tls/dial.h"

struct seeker;

/* One of them is called once, from the loop, after which the seeker is gone. */
struct seeker_handlers {
    /* Takes over the channel, which owns the session, and must give it handlers at once. */
    void (*found)(void *context, struct channel *channel, struct tls_session *session,
                  const Greeting *greeting);
    void (*missed)(void *context, const char *why);
};

/* `addresses` has spaces between them, and is copied. */
struct seeker *seeker_new(struct event_base *loop, struct credentials *credentials,
                          const char *addresses, int64_t least_epoch,
                          const struct seeker_handlers *handlers, void *context);

/* Only before a handler is called. Accepts NULL. */
void seeker_cancel(struct seeker *seeker);

#endif
