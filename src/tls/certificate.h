/* certificate.h - who a certificate says its holder is, and the making of certificates. */
#ifndef TLS_CERTIFICATE_H
#define TLS_CERTIFICATE_H

#include <stdbool.h>
#include <stdint.h>

#include "tls/pem.h"

enum {
    TLS_LONGEST_NAME = 64,
    TLS_FINGERPRINT_BYTES = 32,
    TLS_TOLERATED_SKEW_S = 600, /* a certificate is valid from this long before it was made */
};

enum tls_role {
    TLS_ROLE_NONE, /* a peer without a certificate */
    TLS_ROLE_AUTHORITY,
    TLS_ROLE_CONTROLLER,
    TLS_ROLE_COMPUTE,
    TLS_ROLE_LOGIN,
};

struct tls_holder {
    char name[TLS_LONGEST_NAME + 1]; /* the node's; the cluster's for the controller */
    enum tls_role role;
    uint64_t generation; /* see Revocation */
};

struct tls_holder tls_holder_named(const char *name, enum tls_role role, uint64_t generation);
const char *tls_role_name(enum tls_role role);

/* What signs certificates. Its parts are borrowed. */
struct tls_issuer {
    EVP_PKEY *key;
    X509 *certificate; /* NULL while the authority makes its own */
};

/* Only the public half of `key` is used. The caller frees the result. */
MUST_USE enum err_code certificate_issue(struct tls_issuer issuer, const struct tls_holder *holder,
                                         EVP_PKEY *key, int64_t now_s, int64_t life_s, X509 **made,
                                         struct err *err);

/* False if it does not name a holder as Drover's do. This verifies nothing. */
MUST_USE bool certificate_holder(const X509 *certificate, struct tls_holder *holder);

/* Instants, in seconds. It is due for renewal once a third of its life has passed. */
int64_t certificate_issued_s(const X509 *certificate);
int64_t certificate_renewal_s(const X509 *certificate);
int64_t certificate_expiry_s(const X509 *certificate);

/* How often to see whether it is due. A check, unlike one long wait, follows a step of the clock.
 */
int64_t certificate_check_period_ms(const X509 *certificate);

/* A sentence, which the caller frees, if this machine's clock is far from the controller's, which
 * has just read `controller_s`. Else NULL. */
char *certificate_describe_skew(int64_t controller_s);

void certificate_fingerprint(const X509 *certificate, uint8_t print[TLS_FINGERPRINT_BYTES]);

#endif
