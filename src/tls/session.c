#include "tls/session.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/duration.h"

struct tls_session {
    SSL *ssl;
    int fd;
    struct tls_terms terms;
    struct tls_holder peer;
    char *trouble; /* NULL while there is none */
    bool holds_more;
};

static int refuse(struct tls_session *session, X509_STORE_CTX *check, int reason, char *trouble)
{
    X509_STORE_CTX_set_error(check, reason);
    free(session->trouble);
    session->trouble = trouble;
    return 0;
}

static char *explain_unverified(X509_STORE_CTX *check)
{
    const X509 *certificate = X509_STORE_CTX_get_current_cert(check);
    int reason = X509_STORE_CTX_get_error(check);
    AUTO_BUF struct buf gap = {0};
    if (reason == X509_V_ERR_CERT_NOT_YET_VALID) {
        duration_format_short(&gap, certificate_issued_s(certificate) - time(NULL));
        return xasprintf("clock skew: this machine's clock is at least %s behind the controller's",
                         gap.data);
    }
    if (reason == X509_V_ERR_CERT_HAS_EXPIRED) {
        duration_format_short(&gap, time(NULL) - certificate_expiry_s(certificate));
        return xasprintf("its certificate ran out %s ago by this machine's clock: that is clock "
                         "skew, or else it was away too long to renew, and must join again",
                         gap.data);
    }
    return xasprintf("its certificate is not from this cluster's authority (%s)",
                     X509_verify_cert_error_string(reason));
}

static int check_holder(struct tls_session *session, X509_STORE_CTX *check)
{
    const struct tls_terms *terms = &session->terms;
    struct tls_holder holder;
    if (!certificate_holder(X509_STORE_CTX_get0_cert(check), &holder))
        return refuse(session, check, X509_V_ERR_CERT_REJECTED,
                      xstrdup("its certificate names no node and role"));
    bool is_node = holder.role == TLS_ROLE_COMPUTE || holder.role == TLS_ROLE_LOGIN ||
                   (terms->welcomes_controllers && holder.role == TLS_ROLE_CONTROLLER);
    if (!(terms->role ? holder.role == terms->role : is_node) ||
        (terms->name && strcmp(holder.name, terms->name) != 0))
        return refuse(session, check, X509_V_ERR_CERT_REJECTED,
                      xasprintf("its certificate is that of someone else: %s (%s)", holder.name,
                                tls_role_name(holder.role)));
    if (terms->credentials && credentials_is_revoked(terms->credentials, &holder))
        return refuse(session, check, X509_V_ERR_CERT_REVOKED,
                      xasprintf("node %s has been revoked", holder.name));
    session->peer = holder;
    return 1;
}

static void trust_by_fingerprint(const struct tls_session *session, X509_STORE_CTX *check)
{
    STACK_OF(X509) *chain = X509_STORE_CTX_get0_untrusted(check);
    for (int i = 0; i < sk_X509_num(chain); i++) {
        uint8_t print[TLS_FINGERPRINT_BYTES] = {0};
        certificate_fingerprint(sk_X509_value(chain, i), print);
        if (memcmp(print, session->terms.fingerprint, sizeof print) == 0)
            X509_STORE_add_cert(X509_STORE_CTX_get0_store(check), sk_X509_value(chain, i));
    }
}

static int verify(X509_STORE_CTX *check, UNUSED void *unused)
{
    const SSL *ssl = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct tls_session *session = SSL_get_app_data(ssl);
    if (!session->terms.credentials)
        trust_by_fingerprint(session, check);
    if (X509_verify_cert(check) != 1)
        return refuse(session, check, X509_STORE_CTX_get_error(check), explain_unverified(check));
    return check_holder(session, check);
}

struct tls_session *tls_new(int fd, struct tls_terms terms)
{
    SSL_CTX *context =
        terms.credentials ? credentials_context(terms.credentials) : credentials_bare_context();
    if (!context)
        abort();
    SSL_CTX_set_cert_verify_callback(context, verify, NULL);
    struct tls_session *session = xmalloc(sizeof *session);
    *session = (struct tls_session){SSL_new(context), fd, terms};
    if (!terms.credentials)
        SSL_CTX_free(context);
    /* These fail only for want of memory. */
    if (!session->ssl || !SSL_set_fd(session->ssl, fd) || !SSL_set_app_data(session->ssl, session))
        abort();
    int demand = terms.welcomes_strangers ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_set_verify(session->ssl, SSL_VERIFY_PEER | demand, NULL);
    (terms.dialling ? SSL_set_connect_state : SSL_set_accept_state)(session->ssl);
    if (terms.credentials)
        credentials_watch(terms.credentials, fd, &session->peer);
    return session;
}

void tls_free(struct tls_session *session)
{
    if (!session)
        return;
    if (session->terms.credentials)
        credentials_unwatch(session->terms.credentials, session->fd);
    SSL_free(session->ssl);
    close(session->fd);
    free(session->trouble);
    free(session);
}

static const char *explain_protocol_error(void)
{
    switch (ERR_GET_REASON(ERR_peek_last_error())) {
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        return "it takes this machine's certificate to have run out: that is clock skew, or else "
               "this node was away too long to renew, and must join again";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
        return "it says that this node has been revoked";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
        return "it does not know this machine's certificate authority";
    default:
        return pem_last_error();
    }
}

/* Turns an OpenSSL call's failure into the result and errno of a system call. */
static int translate(struct tls_session *session, int result)
{
    int cause = errno;
    int kind = SSL_get_error(session->ssl, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) {
        errno = EAGAIN;
        return -1;
    }
    if (kind == SSL_ERROR_ZERO_RETURN && SSL_is_init_finished(session->ssl))
        return 0;
    if (kind != SSL_ERROR_SYSCALL || !cause)
        cause = kind == SSL_ERROR_SSL ? EPROTO : ECONNRESET;
    if (!session->trouble)
        session->trouble = xstrdup(cause == EPROTO ? explain_protocol_error() : strerror(cause));
    ERR_clear_error();
    errno = cause;
    return -1;
}

enum err_code tls_shake(struct tls_session *session, short *awaits, struct err *err)
{
    ERR_clear_error();
    errno = 0;
    int result = SSL_do_handshake(session->ssl);
    *awaits = 0;
    if (result == 1)
        return ERR_NONE;
    if (translate(session, result) == 0 || errno != EAGAIN)
        return err_set(err, errno == EPROTO ? ERR_DENIED : ERR_UNREACHABLE, "%s",
                       tls_trouble(session));
    *awaits = SSL_want_write(session->ssl) ? EV_WRITE : EV_READ;
    return ERR_NONE;
}

/* One short record is usually all that there is, so it does not pay for looking further. */
ssize_t tls_read(struct tls_session *session, void *bytes, size_t room)
{
    session->holds_more = false;
    const struct credentials *credentials = session->terms.credentials;
    if (credentials && credentials_is_revoked(credentials, &session->peer)) {
        errno = EKEYREVOKED;
        return -1;
    }
    ERR_clear_error();
    size_t done = 0;
    size_t got = 0;
    errno = 0;
    while (SSL_read_ex(session->ssl, (char *)bytes + done, room - done, &got)) {
        done += got;
        bool has_read_ahead = SSL_has_pending(session->ssl);
        if (room - done < TLS_RECORD_BYTES || (got < TLS_RECORD_BYTES && !has_read_ahead)) {
            session->holds_more = has_read_ahead;
            return (ssize_t)done;
        }
    }
    int result = translate(session, 0);
    if (done == 0)
        return result;
    /* The end, or the failure, is told by the next call, which this makes sure of. */
    if (result == 0 || errno != EAGAIN)
        shutdown(session->fd, SHUT_RD);
    return (ssize_t)done;
}

ssize_t tls_write(struct tls_session *session, const void *bytes, size_t length)
{
    ERR_clear_error();
    errno = 0;
    size_t done = 0;
    for (size_t sent = 0; done < length; done += sent) {
        if (SSL_write_ex(session->ssl, (const char *)bytes + done, length - done, &sent))
            continue;
        if (translate(session, 0) == 0)
            errno = EPIPE;
        return done > 0 ? (ssize_t)done : -1;
    }
    return (ssize_t)done;
}

bool tls_end_writing(struct tls_session *session)
{
    ERR_clear_error();
    errno = 0;
    int result = SSL_shutdown(session->ssl);
    return result >= 0 || translate(session, result) == 0;
}

int tls_fd(const struct tls_session *session)
{
    return session->fd;
}

const struct tls_holder *tls_peer(const struct tls_session *session)
{
    return &session->peer;
}

X509 *tls_peer_certificate(const struct tls_session *session)
{
    return SSL_get0_peer_certificate(session->ssl);
}

X509 *tls_authority(const struct tls_session *session)
{
    STACK_OF(X509) *chain = SSL_get0_verified_chain(session->ssl);
    return sk_X509_value(chain, sk_X509_num(chain) - 1);
}

const char *tls_trouble(const struct tls_session *session)
{
    return session->trouble ? session->trouble : "";
}

static ssize_t read_stream(void *session, void *bytes, size_t room)
{
    return tls_read(session, bytes, room);
}

static ssize_t write_stream(void *session, const void *bytes, size_t length)
{
    return tls_write(session, bytes, length);
}

static void close_stream(void *session)
{
    tls_free(session);
}

static bool holds_more(const void *session)
{
    return ((const struct tls_session *)session)->holds_more;
}

/* Reading ahead takes all the records that have come with one system call, and not two for each.
 * So calls do not queue on the wire either, where one user's cannot overtake another's. */
struct channel *tls_channel(struct event_base *loop, struct tls_session *session,
                            const struct channel_handlers *handlers, void *context)
{
    static const struct channel_transport transport = {read_stream, write_stream, close_stream,
                                                       holds_more};
    SSL_set_read_ahead(session->ssl, true);
    return channel_new_over(loop, session->fd, &transport, session, handlers, context);
}
