#include "tls/credentials.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    LONGEST_CHAIN_BYTES = 8 << 10,
    LONGEST_ADDRESS_BYTES = 4096,
};

struct credentials {
    char *folder; /* NULL if they are kept in memory only */
    SSL_CTX *context;
    struct tls_holder holder;
    struct buf controller;
    GHashTable *revocations; /* a clone of each, by node */
    GHashTable *watched;     /* holders, by descriptor */
};

SSL_CTX *credentials_bare_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!context)
        return NULL;
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_max_cert_list(context, LONGEST_CHAIN_BYTES);
    /* A resumed session would skip the check of the certificate. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    /* What is carried has framing of its own, so a stream that is cut short shows. */
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    return context;
}

static enum err_code fill_context(struct credentials *credentials, X509 *authority, EVP_PKEY *key,
                                  X509 *certificate, struct err *err)
{
    SSL_CTX *context = credentials->context;
    if (!certificate_holder(certificate, &credentials->holder))
        return err_set(err, ERR_DAMAGED, "the certificate names no node and role");
    /* Only a node that is joining lacks it, and decoding it is a third of a handshake's cost. */
    bool sends_authority = credentials->holder.role == TLS_ROLE_CONTROLLER;
    if (!context || !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority) ||
        !SSL_CTX_use_certificate(context, certificate) || !SSL_CTX_use_PrivateKey(context, key) ||
        (sends_authority && !SSL_CTX_add1_chain_cert(context, authority)))
        return err_set(err, ERR_DAMAGED, "cannot use the key and certificate: %s",
                       pem_last_error());
    return ERR_NONE;
}

enum err_code credentials_new(X509 *authority, EVP_PKEY *key, X509 *certificate,
                              struct credentials **credentials, struct err *err)
{
    struct credentials *made = xcalloc(1, sizeof *made);
    made->context = credentials_bare_context();
    made->revocations = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free);
    made->watched = g_hash_table_new(NULL, NULL);
    enum err_code code = fill_context(made, authority, key, certificate, err);
    if (code)
        credentials_free(made);
    else
        *credentials = made;
    return code;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    SSL_CTX_free(credentials->context);
    g_hash_table_destroy(credentials->revocations);
    g_hash_table_destroy(credentials->watched);
    buf_free(&credentials->controller);
    free(credentials->folder);
    free(credentials);
}

static enum err_code load_keys(const char *folder, struct credentials **credentials,
                               struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    g_autoptr(EVP_PKEY) key = NULL;
    g_autoptr(X509) authority = NULL;
    g_autoptr(X509) certificate = NULL;
    TRY(pem_read_key(arena_printf(&arena, "%s/" CREDENTIALS_KEY, folder), &key, err));
    TRY(pem_read_certificate(arena_printf(&arena, "%s/" CREDENTIALS_AUTHORITY, folder), &authority,
                             err));
    TRY(pem_read_certificate(arena_printf(&arena, "%s/" CREDENTIALS_CERTIFICATE, folder),
                             &certificate, err));
    return credentials_new(authority, key, certificate, credentials, err);
}

static enum err_code load_the_rest(struct credentials *credentials, const char *folder,
                                   struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    TRY(io_read_file(arena_printf(&arena, "%s/" CREDENTIALS_CONTROLLER, folder),
                     LONGEST_ADDRESS_BYTES, &credentials->controller, err));
    buf_truncate(&credentials->controller, strcspn(buf_text(&credentials->controller), "\r\n"));

    const char *path = arena_printf(&arena, "%s/" CREDENTIALS_REVOCATIONS, folder);
    AUTO_BUF struct buf bytes = {0};
    TRY(io_read_file(path, LIMIT_FRAME_BYTES, &bytes, err));
    const Revocations *known = wire_unpack(&arena, &revocations__descriptor, bytes.data, bytes.len);
    if (!known)
        return err_set(err, ERR_DAMAGED, "%s is damaged; empty it to have it fetched again", path);
    return credentials_revoke(credentials, known->nodes, known->n_nodes, err);
}

enum err_code credentials_load(const char *cluster_folder, struct credentials **credentials,
                               struct err *err)
{
    *credentials = NULL;
    AUTO_FREE char *folder = xasprintf("%s/" PATHS_CREDENTIALS, cluster_folder);
    if (access(folder, F_OK) < 0 && errno == ENOENT)
        return ERR_NONE;
    TRY(load_keys(folder, credentials, err));
    if (load_the_rest(*credentials, folder, err)) {
        credentials_free(g_steal_pointer(credentials));
        return err->code;
    }
    (*credentials)->folder = g_steal_pointer(&folder);
    return ERR_NONE;
}

const struct tls_holder *credentials_holder(const struct credentials *credentials)
{
    return &credentials->holder;
}

X509 *credentials_certificate(const struct credentials *credentials)
{
    return SSL_CTX_get0_certificate(credentials->context);
}

const char *credentials_controllers(const struct credentials *credentials)
{
    return buf_text(&credentials->controller);
}

enum err_code credentials_set_controllers(struct credentials *credentials, const char *addresses,
                                          struct err *err)
{
    if (!*addresses || g_str_equal(addresses, buf_text(&credentials->controller)))
        return ERR_NONE;
    buf_truncate(&credentials->controller, 0);
    buf_add_text(&credentials->controller, addresses);
    if (!credentials->folder)
        return ERR_NONE;
    AUTO_FREE char *path = xasprintf("%s/" CREDENTIALS_CONTROLLER, credentials->folder);
    AUTO_FREE char *line = xasprintf("%s\n", addresses);
    return pem_write_bytes(path, line, strlen(line), err);
}

SSL_CTX *credentials_context(const struct credentials *credentials)
{
    return credentials->context;
}

enum err_code credentials_renew(struct credentials *credentials, X509 *certificate, struct err *err)
{
    if (!X509_check_private_key(certificate, SSL_CTX_get0_privatekey(credentials->context)) ||
        !SSL_CTX_use_certificate(credentials->context, certificate))
        return err_set(err, ERR_INVALID, "cannot use the new certificate: %s", pem_last_error());
    if (!credentials->folder)
        return ERR_NONE;
    AUTO_FREE char *path = xasprintf("%s/" CREDENTIALS_CERTIFICATE, credentials->folder);
    return pem_write_certificate(path, certificate, err);
}

static bool voids(const struct credentials *credentials, const char *node, uint64_t generation)
{
    const Revocation *known = g_hash_table_lookup(credentials->revocations, node);
    return known && generation < known->generation;
}

bool credentials_is_revoked(const struct credentials *credentials, const struct tls_holder *holder)
{
    return holder->role != TLS_ROLE_CONTROLLER &&
           voids(credentials, holder->name, holder->generation);
}

static void cut_if_revoked(void *fd, void *holder, void *credentials)
{
    if (credentials_is_revoked(credentials, holder))
        shutdown(GPOINTER_TO_INT(fd), SHUT_RDWR);
}

static enum err_code save_revocations(const struct credentials *credentials, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Revocations all = REVOCATIONS__INIT;
    g_autoptr(GList) known = g_hash_table_get_values(credentials->revocations);
    for (GList *link = known; link; link = link->next)
        ARENA_PUSH(&arena, all.nodes, all.n_nodes, link->data);
    AUTO_BUF struct buf bytes = {0};
    wire_pack(&bytes, &all);
    return pem_write_bytes(arena_printf(&arena, "%s/" CREDENTIALS_REVOCATIONS, credentials->folder),
                           bytes.data, bytes.len, err);
}

enum err_code credentials_revoke(struct credentials *credentials, Revocation *const *revocations,
                                 size_t count, struct err *err)
{
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        if (revocations[i]->generation == 0 ||
            voids(credentials, revocations[i]->node, revocations[i]->generation - 1))
            continue;
        Revocation *kept = wire_clone(revocations[i]);
        g_hash_table_replace(credentials->revocations, kept->node, kept);
        changed = true;
    }
    if (!changed)
        return ERR_NONE;
    g_hash_table_foreach(credentials->watched, cut_if_revoked, credentials);
    return credentials->folder ? save_revocations(credentials, err) : ERR_NONE;
}

void credentials_watch(struct credentials *credentials, int fd, const struct tls_holder *holder)
{
    g_hash_table_insert(credentials->watched, GINT_TO_POINTER(fd), (void *)holder);
}

void credentials_unwatch(struct credentials *credentials, int fd)
{
    g_hash_table_remove(credentials->watched, GINT_TO_POINTER(fd));
}
