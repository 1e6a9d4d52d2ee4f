/* web.h - a certificate that browsers take for the portal. It names no role, so the cluster's own
 * daemons take it for nothing. */
#ifndef TLS_WEB_H
#define TLS_WEB_H

#include "base/strlist.h"
#include "tls/certificate.h"

enum {
    /* Under the longest that Apple's systems take from any authority. */
    WEB_LONGEST_LIFE_S = 800 * 24 * 3600
};

/* `names` are host names and IP addresses. A longer life is cut to that. The caller frees the
 * result. */
MUST_USE enum err_code web_certify(struct tls_issuer issuer, const struct strlist *names,
                                   EVP_PKEY *key, int64_t life_s, X509 **made, struct err *err);

#endif
