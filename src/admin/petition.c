#include "admin/petition.h"

#include <signal.h>
#include <string.h>

#include "model/limits.h"
#include "model/wire.h"
#include "tls/dial.h"

struct plea {
    struct event_base *loop;
    struct buf record;
    struct channel *channel;
    X509 *certificate;
    X509 *authority;
    struct err *err; /* holds the failure to give if the loop ends without a certificate */
};

static void on_answer(void *context, const void *body, size_t length)
{
    struct plea *plea = context;
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *answer = wire_unpack(&arena, &link_down__descriptor, body, length);
    if (answer && answer->body_case == LINK_DOWN__BODY_CERTIFICATE)
        plea->certificate = pem_parse_certificate(answer->certificate);
    else if (answer && answer->body_case == LINK_DOWN__BODY_REFUSAL)
        err_fill(plea->err, ERR_DENIED, "%s", answer->refusal);
    channel_free(g_steal_pointer(&plea->channel));
    event_base_loopbreak(plea->loop);
}

static void on_closed(void *context)
{
    struct plea *plea = context;
    channel_free(g_steal_pointer(&plea->channel));
    event_base_loopbreak(plea->loop);
}

static void on_dialled(void *context, struct tls_session *session, const struct err *err)
{
    static const struct channel_handlers handlers = {on_answer, on_closed};
    struct plea *plea = context;
    if (!session) {
        *plea->err = *err;
        err_prefix(plea->err, "cannot join the controller");
        event_base_loopbreak(plea->loop);
        return;
    }
    plea->authority = X509_dup(tls_authority(session));
    plea->channel = tls_channel(plea->loop, session, &handlers, plea);
    channel_send_frames(plea->channel, plea->record.data, plea->record.len);
    err_fill(plea->err, ERR_OUTCOME_UNKNOWN,
             "the controller did not answer; try again, with a new token if this one is used up");
    event_base_loopexit(plea->loop, &(struct timeval){CALL_PATIENCE_S});
}

enum err_code petition(const struct token *token, EVP_PKEY *key, X509 **certificate,
                       X509 **authority, struct err *err)
{
    signal(SIGPIPE, SIG_IGN);
    unsigned char *public_key = NULL;
    int length = i2d_PUBKEY(key, &public_key);
    if (length <= 0)
        return err_set(err, ERR_SYSTEM, "cannot encode the key: %s", pem_last_error());
    struct plea plea = {event_base_new(), .err = err};
    buf_add(&plea.record, token->secret, sizeof token->secret);
    buf_add(&plea.record, public_key, (size_t)length);
    OPENSSL_free(public_key);

    err_fill_errno(err, "cannot run an event loop");
    if (plea.loop) {
        struct tls_target target = {token->address, CONTROLLER_PORT, TLS_ROLE_CONTROLLER,
                                    .fingerprint = token->fingerprint};
        tls_dial(plea.loop, NULL, target, on_dialled, &plea);
        event_base_dispatch(plea.loop);
        channel_free(plea.channel);
        event_base_free(plea.loop);
    }
    explicit_bzero(plea.record.data, plea.record.len);
    buf_free(&plea.record);
    *certificate = plea.certificate;
    *authority = plea.authority;
    return plea.certificate ? ERR_NONE : err->code;
}
