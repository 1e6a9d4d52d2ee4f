#include "portal/secure.h"

#include <openssl/ssl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "net/client.h"
#include "tls/authority.h"
#include "tls/web.h"

#define OWN_AUTHORITY "portal-authority"

struct identity {
    EVP_PKEY *key;
    X509 *certificate;
    X509 *authority;
};

static void identity_free(struct identity *identity)
{
    EVP_PKEY_free(identity->key);
    X509_free(identity->certificate);
    X509_free(identity->authority);
}

static enum err_code use_sites(SSL_CTX *tls, const struct site_portal *settings, struct err *err)
{
    if (access(settings->certificate, R_OK) < 0 || access(settings->key, R_OK) < 0)
        return err_sys(err, "cannot read %s",
                       access(settings->key, R_OK) < 0 ? settings->key : settings->certificate);
    /* A group such as Debian's ssl-cert may share it. */
    struct stat key;
    if (stat(settings->key, &key) == 0 && key.st_mode & S_IRWXO)
        return err_set(err, ERR_DENIED,
                       "%s is open to other users (mode %04o); make it private with 'chmod o='",
                       settings->key, key.st_mode & ALLPERMS);
    if (SSL_CTX_use_certificate_chain_file(tls, settings->certificate) != 1)
        return err_set(err, ERR_INVALID, "%s holds no certificate in PEM: %s",
                       settings->certificate, pem_last_error());
    if (SSL_CTX_use_PrivateKey_file(tls, settings->key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls) != 1)
        return err_set(err, ERR_INVALID, "%s is not the key of %s, in PEM and unencrypted: %s",
                       settings->key, settings->certificate, pem_last_error());
    return ERR_NONE;
}

ProtobufCBinaryData secure_public_key(EVP_PKEY *key, struct arena *arena)
{
    ProtobufCBinaryData der = {.len = (size_t)i2d_PUBKEY(key, NULL)};
    uint8_t *end = der.data = arena_alloc(arena, der.len);
    i2d_PUBKEY(key, &end);
    return der;
}

static enum err_code ask_cluster(struct identity *identity, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    CertifyPortal wish = CERTIFY_PORTAL__INIT;
    wish.host = (char *)g_get_host_name();
    wish.public_key = secure_public_key(identity->key, &arena);
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CERTIFY_PORTAL, &wish, &arena, &reply, err));
    identity->certificate = pem_parse_certificate(reply->portal_certificate->certificate);
    identity->authority = pem_parse_certificate(reply->portal_certificate->authority);
    if (!identity->certificate || !identity->authority)
        return err_set(err, ERR_SYSTEM, "the controller's reply holds no certificate");
    return ERR_NONE;
}

static enum err_code use_own_authority(const struct portal *portal, struct identity *identity,
                                       struct err *err)
{
    AUTO_AUTHORITY struct authority authority = {0};
    if (access(OWN_AUTHORITY "/" AUTHORITY_CERTIFICATE, F_OK) == 0) {
        TRY(pem_read_key(OWN_AUTHORITY "/" AUTHORITY_KEY, &authority.issuer.key, err));
        TRY(pem_read_certificate(OWN_AUTHORITY "/" AUTHORITY_CERTIFICATE,
                                 &authority.issuer.certificate, err));
    } else {
        TRY(io_make_folders(OWN_AUTHORITY, 0700, err));
        TRY(authority_create(&authority, portal->site->cluster, err));
        TRY(pem_write_key(OWN_AUTHORITY "/" AUTHORITY_KEY, authority.issuer.key, err));
        TRY(pem_write_certificate(OWN_AUTHORITY "/" AUTHORITY_CERTIFICATE,
                                  authority.issuer.certificate, err));
    }
    AUTO_STRLIST struct strlist names = {0};
    site_portal_add_names(portal->settings, g_get_host_name(), &names);
    identity->authority = X509_dup(authority.issuer.certificate);
    return web_certify(authority.issuer, &names, identity->key, WEB_LONGEST_LIFE_S,
                       &identity->certificate, err);
}

static enum err_code use_authority(const struct portal *portal, struct err *err)
{
    __attribute__((cleanup(identity_free))) struct identity identity = {0};
    TRY(pem_make_key(&identity.key, err));
    if (portal->is_alone)
        TRY(use_own_authority(portal, &identity, err));
    else if (ask_cluster(&identity, err))
        return err_prefix(err, "cannot get a certificate");
    if (SSL_CTX_use_cert_and_key(portal->tls, identity.certificate, identity.key, NULL, 1) != 1)
        return err_set(err, ERR_SYSTEM, "cannot use the certificate: %s", pem_last_error());
    TRY(pem_write_certificate(PATHS_PORTAL_AUTHORITY, identity.authority, err));
    chmod(PATHS_PORTAL_AUTHORITY, 0644);
    return ERR_NONE;
}

enum err_code secure_set_up(struct portal *portal, struct err *err)
{
    portal->tls = SSL_CTX_new(TLS_server_method());
    if (!portal->tls || !SSL_CTX_set_min_proto_version(portal->tls, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(portal->tls, "ECDHE+AESGCM:ECDHE+CHACHA20"))
        return err_set(err, ERR_SYSTEM, "cannot set up TLS: %s", pem_last_error());
    SSL_CTX_set_options(portal->tls, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(portal->tls, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_default_passwd_cb_userdata(portal->tls, ""); /* so that it never prompts */
    return portal->settings->certificate ? use_sites(portal->tls, portal->settings, err)
                                         : use_authority(portal, err);
}

int64_t secure_expiry_s(const struct portal *portal)
{
    return certificate_expiry_s(SSL_CTX_get0_certificate(portal->tls));
}
