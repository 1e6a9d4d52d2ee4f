/* petition.h - trading a token for a certificate, as tls/token.h describes. Blocking. */
#ifndef ADMIN_PETITION_H
#define ADMIN_PETITION_H

#include "tls/token.h"

/* The caller frees both results. Only the public half of the key is sent. */
MUST_USE enum err_code petition(const struct token *token, EVP_PKEY *key, X509 **certificate,
                                X509 **authority, struct err *err);

#endif
