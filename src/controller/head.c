#include "controller/head.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "controller/joining.h"
#include "controller/links.h"
#include "core/access/trust.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/privilege.h"
#include "net/ration.h"
#include "net/timer.h"

enum {
    COMPUTE_NODES_EACH_TURN_US = 1000,
    LONGEST_HOLD_MS = 50, /* or a disk that hangs would make every node seem silent */
};

bool head_is_in(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/" PATHS_AUTHORITY, folder);
    return access(path, F_OK) == 0 || errno != ENOENT;
}

enum err_code head_give_up_root(const char *folder, struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s/" PATHS_AUTHORITY, folder);
    struct stat status;
    if (stat(path, &status) < 0)
        return err_sys(err, "cannot examine %s", path);
    if (geteuid() != 0 || status.st_uid == 0)
        return ERR_NONE;
    unsetenv("HOME"); /* or libpq would look for certificates in root's, and be refused */
    Owner user = OWNER__INIT;
    user.uid = status.st_uid;
    user.gid = status.st_gid;
    user.groups = &user.gid;
    user.n_groups = 1;
    return privilege_drop(&user, err);
}

void head_send_certificate(struct head *head, struct channel *channel,
                           const struct tls_holder *holder, EVP_PKEY *key)
{
    g_autoptr(X509) certificate = NULL;
    struct err err;
    if (authority_certify(&head->authority, holder, key, &certificate, &err)) {
        links_send_refusal(channel, err.message);
        return;
    }
    AUTO_BUF struct buf text = {0};
    pem_format_certificate(&text, certificate);
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_CERTIFICATE;
    message.certificate = text.data;
    channel_send(channel, &message);
}

static void ignore_frame(UNUSED void *context, UNUSED const void *body, UNUSED size_t length)
{
}

static bool turns_away(const struct head *head, struct tls_session *session)
{
    static const struct channel_handlers handlers = {ignore_frame};
    const struct engine *engine = head->server->engine;
    struct err err = {0};
    if (engine && engine_check_leading(engine, &err) == ERR_NONE)
        return false;
    struct channel *channel = tls_channel(head->server->loop, session, &handlers, NULL);
    links_send_refusal(channel, engine ? err.message : head->absence);
    channel_free(channel);
    return true;
}

static void on_petition(void *head, struct tls_session *session, const void *bytes, size_t length)
{
    if (!turns_away(head, session))
        joining_begin(head, session, bytes, length);
}

static bool announce(struct connection *connection, UNUSED const struct letter *letter)
{
    LinkDown message = LINK_DOWN__INIT;
    message.body_case = LINK_DOWN__BODY_REVOCATION;
    message.revocation = connection->carrier;
    links_broadcast(connection->server->head, &message);
    connection_close(connection);
    return false;
}

static void forget_announcement(struct connection *connection, UNUSED const char *why)
{
    free(connection->carrier);
}

void head_revoked(struct head *head, const char *node)
{
    static const struct carriage carriage = {announce, forget_announcement};
    struct engine *engine = head->server->engine;
    links_review(head, node);
    AUTO_ARENA struct arena arena = {0};
    const Revocations *list = trust_revocations(engine_core(engine), node, &arena);
    if (list->n_nodes > 0)
        engine_reply(engine,
                     connection_new(head->server, &carriage, wire_clone(list->nodes[0]))->peer,
                     NULL);
}

const char *head_node_of(const struct connection *connection, struct arena *arena)
{
    if (connection->caller.node || !connection->server->head)
        return connection->caller.node;
    return head_own_node(arena);
}

char *head_own_node(struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    struct err absent;
    if (io_read_file(PATHS_HEAD_NODE, TLS_LONGEST_NAME + 1, &text, &absent))
        return NULL;
    return arena_strndup(arena, buf_text(&text), strcspn(buf_text(&text), "\n"));
}

void head_fill_invitation(const struct head *head, Invitation *invitation, struct arena *arena)
{
    invitation->address = head->authority.address;
    invitation->fingerprint =
        (ProtobufCBinaryData){TLS_FINGERPRINT_BYTES, arena_alloc(arena, TLS_FINGERPRINT_BYTES)};
    certificate_fingerprint(head->authority.issuer.certificate, invitation->fingerprint.data);
}

static enum err_code certify_self(struct head *head, struct err *err)
{
    X509 *authority = head->authority.issuer.certificate;
    struct tls_holder holder;
    if (!certificate_holder(authority, &holder))
        return err_set(err, ERR_DAMAGED, "the authority's certificate names no cluster");
    holder.role = TLS_ROLE_CONTROLLER;
    g_autoptr(X509) certificate = NULL;
    TRY(authority_certify(&head->authority, &holder, head->key, &certificate, err));
    if (head->credentials)
        return credentials_renew(head->credentials, certificate, err);
    return credentials_new(authority, head->key, certificate, &head->credentials, err);
}

static void on_renewal_check(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct head *head = context;
    const X509 *certificate = credentials_certificate(head->credentials);
    int64_t now_s = time(NULL);
    struct err err;
    if ((now_s >= certificate_renewal_s(certificate) ||
         now_s < certificate_issued_s(certificate)) &&
        certify_self(head, &err))
        log_error("cannot renew the controller's certificate: %s", err.message);
}

static void on_accepted(void *head, struct tls_session *session)
{
    if (!turns_away(head, session))
        links_add(head, session);
}

void head_hold_nodes(struct head *head, bool holds)
{
    if (holds)
        ration_hold(head->reads, LONGEST_HOLD_MS);
    else
        ration_release(head->reads);
}

enum err_code head_new(struct server *server, struct head **made, struct err *err)
{
    struct head *head = *made = xmalloc(sizeof *head);
    *head = (struct head){
        .server = server,
        .renewal = event_new(server->loop, -1, EV_PERSIST, on_renewal_check, head),
        .links = g_hash_table_new(g_str_hash, g_str_equal),
        .loads = loads_new(LIMIT_USER_RELAYED_CALLS),
        .reads = ration_new(server->loop, COMPUTE_NODES_EACH_TURN_US),
        .writes = ration_new(server->loop, COMPUTE_NODES_EACH_TURN_US),
    };
    AUTO_FREE char *path = xasprintf("%s/" PATHS_AUTHORITY, server->folder);
    TRY(authority_load(&head->authority, path, err));
    if (head->authority.is_personal) {
        server->serves_everyone = false;
        chmod(server->socket_path, 0600);
    }
    TRY(pem_make_key(&head->key, err));
    TRY(certify_self(head, err));
    int64_t period_ms = certificate_check_period_ms(credentials_certificate(head->credentials));
    timer_add_ms(head->renewal, period_ms);
    return ERR_NONE;
}

enum err_code head_listen(struct head *head, struct err *err)
{
    static const struct tls_listener_handlers handlers = {on_accepted, on_petition, true};
    if (head->listener)
        return ERR_NONE;
    int fd = -1;
    TRY(tcp_listen(head->authority.listen, tcp_port_in(head->authority.address, CONTROLLER_PORT),
                   &fd, err));
    head->listener = tls_listener_new(head->server->loop, fd, head->credentials, &handlers, head);
    return ERR_NONE;
}

void head_turn_away(struct head *head, const char *why)
{
    free(head->absence);
    head->absence = why ? xstrdup(why) : NULL;
    if (!why || head_listen(head, &(struct err){0}))
        tls_listener_free(g_steal_pointer(&head->listener));
}

void head_free(struct head *head)
{
    if (!head)
        return;
    tls_listener_free(head->listener);
    credentials_free(head->credentials);
    EVP_PKEY_free(head->key);
    authority_free(&head->authority);
    event_free(head->renewal);
    g_hash_table_destroy(head->links);
    loads_free(head->loads);
    ration_free(head->reads);
    ration_free(head->writes);
    free(head->absence);
    free(head);
}
