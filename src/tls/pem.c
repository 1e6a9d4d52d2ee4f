#include "tls/pem.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

const char *pem_last_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return reason ? reason : "unknown cause";
}

enum err_code pem_make_key(EVP_PKEY **key, struct err *err)
{
    *key = EVP_EC_gen("P-256");
    return *key ? ERR_NONE : err_set(err, ERR_SYSTEM, "cannot make a key: %s", pem_last_error());
}

static enum err_code open_guarded(const char *path, mode_t forbidden, BIO **source, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return err_sys(err, "cannot open %s", path);
    if (status.st_uid != geteuid())
        return err_set(err, ERR_DENIED, "%s belongs to uid %u, but must belong to uid %u", path,
                       status.st_uid, geteuid());
    if (status.st_mode & forbidden)
        return err_set(err, ERR_DENIED,
                       "%s is open to other users (mode %04o); make it private with 'chmod 600'",
                       path, status.st_mode & ALLPERMS);
    *source = BIO_new_fd(io_take(&fd), BIO_CLOSE);
    return ERR_NONE;
}

enum err_code pem_read_key(const char *path, EVP_PKEY **key, struct err *err)
{
    g_autoptr(BIO) source = NULL;
    TRY(open_guarded(path, S_IRWXG | S_IRWXO, &source, err));
    /* With an empty passphrase, so that it never prompts for one. */
    *key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    if (!*key)
        return err_set(err, ERR_DAMAGED, "%s holds no key: %s", path, pem_last_error());
    return ERR_NONE;
}

enum err_code pem_read_certificate(const char *path, X509 **certificate, struct err *err)
{
    g_autoptr(BIO) source = NULL;
    TRY(open_guarded(path, S_IWGRP | S_IWOTH, &source, err));
    *certificate = PEM_read_bio_X509(source, NULL, NULL, "");
    if (!*certificate)
        return err_set(err, ERR_DAMAGED, "%s holds no certificate: %s", path, pem_last_error());
    return ERR_NONE;
}

enum err_code pem_write_bytes(const char *path, const void *bytes, size_t length, struct err *err)
{
    g_autoptr(GError) error = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (g_file_set_contents_full(path, bytes, (gssize)length, flags, 0600, &error))
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "cannot write %s: %s", path, error->message);
}

enum err_code pem_write_key(const char *path, EVP_PKEY *key, struct err *err)
{
    g_autoptr(BIO) sink = BIO_new(BIO_s_secmem());
    if (!PEM_write_bio_PrivateKey(sink, key, NULL, NULL, 0, NULL, NULL))
        return err_set(err, ERR_SYSTEM, "cannot write %s: %s", path, pem_last_error());
    char *text = NULL;
    size_t length = (size_t)BIO_get_mem_data(sink, &text);
    return pem_write_bytes(path, text, length, err);
}

enum err_code pem_write_certificate(const char *path, X509 *certificate, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    pem_format_certificate(&text, certificate);
    return pem_write_bytes(path, text.data, text.len, err);
}

void pem_format_key(struct buf *out, EVP_PKEY *key)
{
    g_autoptr(BIO) sink = BIO_new(BIO_s_secmem());
    PEM_write_bio_PrivateKey(sink, key, NULL, NULL, 0, NULL, NULL);
    char *text = NULL;
    size_t length = (size_t)BIO_get_mem_data(sink, &text);
    buf_add(out, text, length);
}

void pem_format_certificate(struct buf *out, X509 *certificate)
{
    g_autoptr(BIO) sink = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(sink, certificate);
    char *text = NULL;
    size_t length = (size_t)BIO_get_mem_data(sink, &text);
    buf_add(out, text, length);
}

X509 *pem_parse_certificate(const char *text)
{
    g_autoptr(BIO) source = BIO_new_mem_buf(text, -1);
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, "");
    ERR_clear_error();
    return certificate;
}
