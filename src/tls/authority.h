/* authority.h - the cluster's certificate authority, and how nodes reach its controller. Both are
 * kept in a folder that belongs to the controller's user.
 */
#ifndef TLS_AUTHORITY_H
#define TLS_AUTHORITY_H

#include "tls/certificate.h"

#define AUTHORITY_KEY "key.pem"
#define AUTHORITY_CERTIFICATE "certificate.pem"
#define AUTHORITY_SETTINGS "settings"

/* A zeroed one is empty. It owns all its parts. */
struct authority {
    struct tls_issuer issuer;
    char *listen;  /* NULL for every address */
    char *address; /* that tokens carry */
    int64_t certificate_life_s;
    bool is_personal; /* made by `drover up` for pools: the cluster serves only its owner */
};

void authority_free(struct authority *authority);
#define AUTO_AUTHORITY __attribute__((cleanup(authority_free)))

/* Gives it a new key and certificate. */
MUST_USE enum err_code authority_create(struct authority *authority, const char *cluster,
                                        struct err *err);

MUST_USE enum err_code authority_save(const struct authority *authority, const char *folder,
                                      struct err *err);
MUST_USE enum err_code authority_load(struct authority *authority, const char *folder,
                                      struct err *err);

/* The text of its settings, for a head at another address. The caller frees it. */
char *authority_readdress(const char *settings, size_t length, const char *address);

/* Valid from now. The caller frees the result. */
MUST_USE enum err_code authority_certify(const struct authority *authority,
                                         const struct tls_holder *holder, EVP_PKEY *key,
                                         X509 **certificate, struct err *err);

#endif
