#include "tls/web.h"

#include <openssl/x509v3.h>
#include <string.h>
#include <time.h>

#include "base/time_units.h"

static bool add_extension(X509 *certificate, int nid, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, nid, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool rename_holder(X509 *certificate)
{
    X509_NAME *subject = X509_NAME_new();
    bool renamed = X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_UTF8,
                                              (const unsigned char *)"Drover portal", -1, -1, 0) &&
                   X509_set_subject_name(certificate, subject);
    X509_NAME_free(subject);
    return renamed;
}

enum err_code web_certify(struct tls_issuer issuer, const struct strlist *names, EVP_PKEY *key,
                          int64_t life_s, X509 **made, struct err *err)
{
    AUTO_BUF struct buf list = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:")])
            return err_set(err, ERR_INVALID, "'%.80s' is not a host name or an IP address", name);
        buf_printf(&list, "%s%s:%s", i ? "," : "", g_hostname_is_ip_address(name) ? "IP" : "DNS",
                   name);
    }
    struct tls_holder nobody = tls_holder_named("portal", TLS_ROLE_NONE, 0);
    g_autoptr(X509) certificate = NULL;
    TRY(certificate_issue(issuer, &nobody, key, time(NULL), LESSER(life_s, WEB_LONGEST_LIFE_S),
                          &certificate, err));
    if (!rename_holder(certificate) ||
        !add_extension(certificate, NID_subject_alt_name, buf_text(&list)) ||
        !add_extension(certificate, NID_ext_key_usage, "serverAuth") ||
        !X509_sign(certificate, issuer.key, EVP_sha256()))
        return err_set(err, ERR_SYSTEM, "cannot make a certificate: %s", pem_last_error());
    *made = X509_dup(certificate);
    return ERR_NONE;
}
