/* dial.h - reaching a peer over TLS without blocking: its name is looked up on a thread, each of
 * its addresses is tried, and it must prove to be who was wanted.
 */
#ifndef TLS_DIAL_H
#define TLS_DIAL_H

#include "tls/session.h"
#include "tls/tcp.h"

struct tls_dial;

/* The strings are copied. */
struct tls_target {
    const char *address;
    uint16_t port;
    enum tls_role role;         /* that it must have; TLS_ROLE_NONE for any node */
    const char *name;           /* that it must have, or NULL */
    const uint8_t *fingerprint; /* borrowed; only for dialling without credentials, to join */
};

/* Called once, from the loop and within a deadline, after which the dial is gone. It takes over
 * the session; if that is NULL, `err` says why. A peer that refuses our own certificate does so
 * afterwards, and the first read then fails. */
typedef void tls_dialled_fn(void *context, struct tls_session *session, const struct err *err);

struct tls_dial *tls_dial(struct event_base *loop, struct credentials *credentials,
                          struct tls_target target, tls_dialled_fn *dialled, void *context);

/* Only before `dialled` is called. Accepts NULL. */
void tls_dial_cancel(struct tls_dial *dial);

#endif
