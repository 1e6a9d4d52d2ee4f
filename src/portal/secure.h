/* secure.h - the portal's TLS: with the site's certificate, else one from the cluster's authority,
 * else, where `drover up` made a cluster without one, from an authority of the portal's own. */
#ifndef PORTAL_SECURE_H
#define PORTAL_SECURE_H

#include <openssl/evp.h>

#include "portal/portal.h"

/* Sets the portal's `tls`, which the caller frees even on failure. It blocks, and comes before root
 * is given up. An authority's certificate is left in the folder, for clients to trust. */
MUST_USE enum err_code secure_set_up(struct portal *portal, struct err *err);

/* In DER, in the arena. */
ProtobufCBinaryData secure_public_key(EVP_PKEY *key, struct arena *arena);

/* When its certificate expires, in seconds since 1970. Only for a portal that has TLS. */
int64_t secure_expiry_s(const struct portal *portal);

#endif
