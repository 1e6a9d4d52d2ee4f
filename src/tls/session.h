/* session.h - one TLS connection, read and written like a non-blocking socket.
 *
 * Sessions come from dial.h and listener.h, with the handshake done and the peer verified. Wait
 * for tls_fd to be readable before tls_read, and writable before tls_write; neither ever needs the
 * other direction. The process must ignore SIGPIPE.
 */
#ifndef TLS_SESSION_H
#define TLS_SESSION_H

#include "net/channel.h"
#include "tls/credentials.h"

enum {
    TLS_RECORD_BYTES = 16 << 10
};

struct tls_session;

/* Closes it. Accepts NULL. */
void tls_free(struct tls_session *session);

int tls_fd(const struct tls_session *session);
const struct tls_holder *tls_peer(const struct tls_session *session);

/* NULL if the peer has none. */
X509 *tls_peer_certificate(const struct tls_session *session);

/* As read(): 0 at the end, and -1 with errno, which is EPROTO if the stream was tampered with.
 * `room` must be at least TLS_RECORD_BYTES, so that nothing stays behind where poll cannot see. */
ssize_t tls_read(struct tls_session *session, void *bytes, size_t room);

/* As write(). After a short write or EAGAIN, the next call must start with all that was left. */
ssize_t tls_write(struct tls_session *session, const void *bytes, size_t length);

/* As shutdown(SHUT_WR). False, with errno set, if it must be tried again or has failed. */
bool tls_end_writing(struct tls_session *session);

/* Why the last read or write failed, such as the peer's refusal of our certificate; or empty. */
const char *tls_trouble(const struct tls_session *session);

/* Takes over the session, which lasts until the channel is freed. */
struct channel *tls_channel(struct event_base *loop, struct tls_session *session,
                            const struct channel_handlers *handlers, void *context);

/* The rest is for dial.c and listener.c. */

struct tls_terms {
    struct credentials *credentials; /* NULL only for a node that is joining */
    const uint8_t *fingerprint;      /* of the authority, which is then all that it trusts */
    bool dialling;
    bool welcomes_strangers;   /* peers without a certificate */
    bool welcomes_controllers; /* as if they were nodes */
    enum tls_role role;        /* that the peer must have; TLS_ROLE_NONE for any node */
    const char *name;          /* that it must have, or NULL */
};

/* Takes over `fd`. What the terms point to must last until the handshake is over. */
struct tls_session *tls_new(int fd, struct tls_terms terms);

/* Goes as far as it can. *awaits is then EV_READ or EV_WRITE, or 0 if it is done. */
MUST_USE enum err_code tls_shake(struct tls_session *session, short *awaits, struct err *err);

/* The authority that the peer was verified by. */
X509 *tls_authority(const struct tls_session *session);

#endif
