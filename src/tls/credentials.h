/* credentials.h - a daemon's key and certificate, the authority that it trusts, and the
 * revocations that it knows of.
 *
 * An agent has credentials exactly if its folder was made by `drover join`; under `drover up` it
 * has none, and uses no TCP. The agent loads them once and lends them to its parts. The uplink
 * keeps the certificate and the revocations current, and every session sees that by itself.
 * Not thread-safe.
 */
#ifndef TLS_CREDENTIALS_H
#define TLS_CREDENTIALS_H

#include <openssl/ssl.h>

#include "model/link.pb-c.h"
#include "tls/certificate.h"

/* Names inside PATHS_CREDENTIALS. */
#define CREDENTIALS_KEY "key.pem"
#define CREDENTIALS_CERTIFICATE "certificate.pem"
#define CREDENTIALS_AUTHORITY "authority.pem"
#define CREDENTIALS_CONTROLLER "controller" /* its address, and any standbys' */
#define CREDENTIALS_REVOCATIONS "revocations"

struct credentials;

/* From a cluster's folder. *credentials is NULL if it has none. The caller owns the result, which
 * must outlive its sessions. credentials_free accepts NULL. */
MUST_USE enum err_code credentials_load(const char *cluster_folder,
                                        struct credentials **credentials, struct err *err);
void credentials_free(struct credentials *credentials);

/* Kept in memory only. It takes references of its own. */
MUST_USE enum err_code credentials_new(X509 *authority, EVP_PKEY *key, X509 *certificate,
                                       struct credentials **credentials, struct err *err);

const struct tls_holder *credentials_holder(const struct credentials *credentials);
X509 *credentials_certificate(const struct credentials *credentials);

/* Their addresses, with spaces between. New ones take effect even if they cannot be saved. */
const char *credentials_controllers(const struct credentials *credentials);
MUST_USE enum err_code credentials_set_controllers(struct credentials *credentials,
                                                   const char *addresses, struct err *err);

/* For the same key. Sessions that are open go on. */
MUST_USE enum err_code credentials_renew(struct credentials *credentials, X509 *certificate,
                                         struct err *err);

/* Adds to those that are known, and cuts the sessions of their holders. They take effect even if
 * they cannot be saved. */
MUST_USE enum err_code credentials_revoke(struct credentials *credentials,
                                          Revocation *const *revocations, size_t count,
                                          struct err *err);
bool credentials_is_revoked(const struct credentials *credentials, const struct tls_holder *holder);

/* The rest is for src/tls. */

/* TLS 1.3 alone, with no resumption and no certificate of its own. NULL on failure. */
SSL_CTX *credentials_bare_context(void);
SSL_CTX *credentials_context(const struct credentials *credentials);

/* While it is watched, `fd` is shut down if `holder`, which is borrowed, is revoked. */
void credentials_watch(struct credentials *credentials, int fd, const struct tls_holder *holder);
void credentials_unwatch(struct credentials *credentials, int fd);

#endif
