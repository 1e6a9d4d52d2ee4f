/* pem.h - keys and certificates in files, and OpenSSL's errors in words. */
#ifndef TLS_PEM_H
#define TLS_PEM_H

#include <glib.h>
#include <openssl/x509.h>

#include "base/buf.h"
#include "base/err.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

/* The latest of this thread's OpenSSL errors, which are then forgotten. */
const char *pem_last_error(void);

/* Makes a new private key, which the caller frees. */
MUST_USE enum err_code pem_make_key(EVP_PKEY **key, struct err *err);

/* Both refuse a file that another user owns or could change, and a key that another could read.
 * The caller frees the result. */
MUST_USE enum err_code pem_read_key(const char *path, EVP_PKEY **key, struct err *err);
MUST_USE enum err_code pem_read_certificate(const char *path, X509 **certificate, struct err *err);

/* Each replaces the file whole and durably, with mode 0600. */
MUST_USE enum err_code pem_write_key(const char *path, EVP_PKEY *key, struct err *err);
MUST_USE enum err_code pem_write_certificate(const char *path, X509 *certificate, struct err *err);
MUST_USE enum err_code pem_write_bytes(const char *path, const void *bytes, size_t length,
                                       struct err *err);

void pem_format_key(struct buf *out, EVP_PKEY *key);
void pem_format_certificate(struct buf *out, X509 *certificate);

/* NULL if the text holds none. */
X509 *pem_parse_certificate(const char *text);

#endif
