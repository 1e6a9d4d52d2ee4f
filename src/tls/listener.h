/* listener.h - a TCP port that hands over only peers whose certificates have been verified.
 *
 * What anyone else can cost is bounded: the time of a handshake, the number in progress, and the
 * lines logged about them.
 */
#ifndef TLS_LISTENER_H
#define TLS_LISTENER_H

#include "tls/session.h"
#include "tls/tcp.h"

struct tls_listener;

/* Called from the loop. Each takes over the session. */
struct tls_listener_handlers {
    /* The peer is a compute or login node, and is not known to be revoked. */
    void (*accepted)(void *context, struct tls_session *session);
    /* Optional: a peer without a certificate has sent this, its first record. */
    void (*petitioned)(void *context, struct tls_session *session, const void *bytes,
                       size_t length);
    bool takes_controllers; /* a peer that is accepted may then be one */
};

/* Takes over `fd`, from tcp_listen. The credentials and the handlers must outlive the result,
 * which the caller owns. tls_listener_free accepts NULL. */
struct tls_listener *tls_listener_new(struct event_base *loop, int fd,
                                      struct credentials *credentials,
                                      const struct tls_listener_handlers *handlers, void *context);
void tls_listener_free(struct tls_listener *listener);

#endif
