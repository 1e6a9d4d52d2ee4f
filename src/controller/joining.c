#include "controller/joining.h"

#include "controller/links.h"
#include "core/access/trust.h"
#include "tls/token.h"

/* A node that has used its token, and waits for that to be durable. */
struct joiner {
    struct channel *channel;
    struct tls_holder holder;
    EVP_PKEY *key;
};

static bool answer_joiner(struct connection *connection, UNUSED const struct letter *letter)
{
    struct joiner *joiner = connection->carrier;
    head_send_certificate(connection->server->head, joiner->channel, &joiner->holder, joiner->key);
    connection_close(connection);
    return false;
}

static void close_joiner(struct connection *connection, const char *why)
{
    struct joiner *joiner = connection->carrier;
    if (why)
        links_send_refusal(joiner->channel, why);
    channel_free(joiner->channel);
    EVP_PKEY_free(joiner->key);
    free(joiner);
}

static void on_joiner_closed(void *connection)
{
    connection_close(connection);
}

static void on_joiner_frame(void *connection, UNUSED const void *body, UNUSED size_t length)
{
    connection_close(connection);
}

/* Nothing is decoded until the secret has proved right. */
static enum err_code redeem(struct head *head, const uint8_t *bytes, size_t length,
                            struct joiner *joiner, struct err *err)
{
    struct engine *engine = head->server->engine;
    if (length <= TOKEN_SECRET_BYTES)
        return err_set(err, ERR_INVALID, "a peer without a certificate may only join");
    TRY(engine_check_writable(engine, err));
    struct member_node node;
    TRY(trust_redeem(engine_core(engine), (struct bytes){bytes, TOKEN_SECRET_BYTES}, &node, err));
    joiner->holder = tls_holder_named(
        node.name, node.role == SITE_ROLE_LOGIN ? TLS_ROLE_LOGIN : TLS_ROLE_COMPUTE,
        node.generation);
    head_revoked(head, joiner->holder.name);
    bytes += TOKEN_SECRET_BYTES;
    joiner->key = d2i_PUBKEY(NULL, &bytes, (long)(length - TOKEN_SECRET_BYTES));
    if (!joiner->key)
        return err_set(err, ERR_INVALID, "the node's key is malformed: %s", pem_last_error());
    return ERR_NONE;
}

void joining_begin(struct head *head, struct tls_session *session, const void *bytes, size_t length)
{
    static const struct carriage carriage = {answer_joiner, close_joiner};
    static const struct channel_handlers handlers = {on_joiner_frame, on_joiner_closed};
    struct joiner *joiner = xcalloc(1, sizeof *joiner);
    struct connection *connection = connection_new(head->server, &carriage, joiner);
    joiner->channel = tls_channel(head->server->loop, session, &handlers, connection);
    channel_pause(joiner->channel, true);
    struct err err;
    if (redeem(head, bytes, length, joiner, &err) == ERR_NONE) {
        engine_reply(head->server->engine, connection->peer, NULL);
        return;
    }
    if (log_gate_admits(&head->gate, "refused nodes"))
        log_warning("refused to let a node join: %s", err.message);
    connection_drop(connection, err.message);
}
