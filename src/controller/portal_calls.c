#include "controller/portal_calls.h"

#include <string.h>

#include "controller/head.h"
#include "controller/site_file.h"
#include "site/portal.h"
#include "tls/web.h"

void portal_calls_give_site(struct connection *connection)
{
    const struct buf *text = site_file_text(connection->server->site_file);
    SiteText given = SITE_TEXT__INIT;
    given.text = (ProtobufCBinaryData){text->len, (uint8_t *)text->data};
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, given.text.data, given.text.len);
    if (strcmp(digest, connection->call->read_site->known_digest) == 0)
        return;
    given.digest = digest;
    Reply reply = REPLY__INIT;
    reply.body_case = REPLY__BODY_SITE_TEXT;
    reply.site_text = &given;
    engine_reply(connection->server->engine, connection->peer, &reply);
}

static char *as_text(X509 *certificate, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    pem_format_certificate(&text, certificate);
    return arena_strdup(arena, buf_text(&text));
}

enum err_code portal_calls_certify(struct connection *connection, struct err *err)
{
    const struct server *server = connection->server;
    const struct site_portal *portal = server->site->portal;
    const char *node = connection->caller.node;
    if (!server->head)
        return err_set(err, ERR_UNSUPPORTED, "this cluster has no authority");
    if (node && !server->head->authority.is_personal &&
        !strings_contain(portal->nodes, portal->node_count, node))
        return err_set(err, ERR_DENIED,
                       "node %s is not among the portal's 'nodes' in the site file", node);
    const CertifyPortal *wish = connection->call->certify_portal;
    const uint8_t *bytes = wish->public_key.data;
    g_autoptr(EVP_PKEY) key = bytes ? d2i_PUBKEY(NULL, &bytes, (long)wish->public_key.len) : NULL;
    if (!key)
        return err_set(err, ERR_INVALID, "the request holds no key");

    AUTO_STRLIST struct strlist names = {0};
    site_portal_add_names(portal, wish->host, &names);
    const struct site_node *host = node ? site_find_host(server->site, node) : NULL;
    if (host)
        strlist_add(&names, host->address);
    struct tls_issuer issuer = server->head->authority.issuer;
    g_autoptr(X509) certificate = NULL;
    TRY(web_certify(issuer, &names, key, server->head->authority.certificate_life_s, &certificate,
                    err));
    PortalCertificate given = PORTAL_CERTIFICATE__INIT;
    given.certificate = as_text(certificate, &connection->arena);
    given.authority = as_text(issuer.certificate, &connection->arena);
    Reply reply = REPLY__INIT;
    reply.body_case = REPLY__BODY_PORTAL_CERTIFICATE;
    reply.portal_certificate = &given;
    engine_reply(server->engine, connection->peer, &reply);
    return ERR_NONE;
}
