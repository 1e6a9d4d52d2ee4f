#include "tls/certificate.h"

#include <inttypes.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/number.h"

enum {
    SERIAL_BITS = 127,
    LONGEST_CHECK_PERIOD_MS = 60000,
    CHECKS_IN_A_LIFE = 10,
    NOTABLE_SKEW_S = 30,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

static const char *const role_names[] = {"none", "authority", "controller", "compute", "login"};

struct tls_holder tls_holder_named(const char *name, enum tls_role role, uint64_t generation)
{
    struct tls_holder holder = {.role = role, .generation = generation};
    g_strlcpy(holder.name, name, sizeof holder.name);
    return holder;
}

const char *tls_role_name(enum tls_role role)
{
    return role_names[role];
}

static bool add_attribute(X509_NAME *subject, int nid, const char *text)
{
    return X509_NAME_add_entry_by_NID(subject, nid, MBSTRING_UTF8, (const unsigned char *)text, -1,
                                      -1, 0);
}

static bool set_names(X509 *certificate, const X509 *issuer, const struct tls_holder *holder)
{
    X509_NAME *subject = X509_get_subject_name(certificate);
    AUTO_FREE char *generation = xasprintf("%" PRIu64, holder->generation);
    return add_attribute(subject, NID_organizationalUnitName, role_names[holder->role]) &&
           add_attribute(subject, NID_commonName, holder->name) &&
           add_attribute(subject, NID_serialNumber, generation) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
}

static bool add_extensions(X509 *certificate, X509 *issuer)
{
    static const struct {
        int nid;
        const char *of_authority;
        const char *of_holder;
    } extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0", "critical,CA:FALSE"},
        {NID_key_usage, "critical,keyCertSign", "critical,digitalSignature"},
        {NID_subject_key_identifier, "hash", "hash"},
        {NID_authority_key_identifier, "keyid:always", "keyid:always"},
    };
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        const char *value =
            issuer == certificate ? extensions[i].of_authority : extensions[i].of_holder;
        g_autoptr(X509_EXTENSION) extension =
            X509V3_EXT_conf_nid(NULL, &context, extensions[i].nid, value);
        if (!extension || !X509_add_ext(certificate, extension, -1))
            return false;
    }
    return true;
}

static bool set_serial(X509 *certificate)
{
    g_autoptr(BIGNUM) serial = BN_new();
    return BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
           BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
}

enum err_code certificate_issue(struct tls_issuer issuer, const struct tls_holder *holder,
                                EVP_PKEY *key, int64_t now_s, int64_t life_s, X509 **made,
                                struct err *err)
{
    g_autoptr(X509) certificate = X509_new();
    X509 *signer = issuer.certificate ? issuer.certificate : certificate;
    if (!X509_set_version(certificate, X509_VERSION_3) || !set_serial(certificate) ||
        !ASN1_TIME_set(X509_getm_notBefore(certificate), now_s - TLS_TOLERATED_SKEW_S) ||
        !ASN1_TIME_set(X509_getm_notAfter(certificate), now_s + life_s) ||
        !set_names(certificate, signer, holder) || !X509_set_pubkey(certificate, key) ||
        !add_extensions(certificate, signer) || !X509_sign(certificate, issuer.key, EVP_sha256()))
        return err_set(err, ERR_SYSTEM, "cannot make a certificate: %s", pem_last_error());
    *made = g_steal_pointer(&certificate);
    return ERR_NONE;
}

static bool read_attribute(const X509 *certificate, int nid, char text[TLS_LONGEST_NAME + 1])
{
    return X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), nid, text,
                                     TLS_LONGEST_NAME + 1) > 0;
}

bool certificate_holder(const X509 *certificate, struct tls_holder *holder)
{
    char role[TLS_LONGEST_NAME + 1];
    char generation[TLS_LONGEST_NAME + 1];
    const char *digits = generation;
    if (!read_attribute(certificate, NID_commonName, holder->name) ||
        !read_attribute(certificate, NID_organizationalUnitName, role) ||
        !read_attribute(certificate, NID_serialNumber, generation) ||
        !number_scan(&digits, &holder->generation))
        return false;
    for (holder->role = TLS_ROLE_AUTHORITY; holder->role < COUNT_OF(role_names); holder->role++)
        if (strcmp(role, role_names[holder->role]) == 0)
            return true;
    return false;
}

static int64_t seconds_of(const ASN1_TIME *time)
{
    struct tm utc = {0};
    ASN1_TIME_to_tm(time, &utc);
    return timegm(&utc);
}

int64_t certificate_issued_s(const X509 *certificate)
{
    return seconds_of(X509_get0_notBefore(certificate)) + TLS_TOLERATED_SKEW_S;
}

int64_t certificate_renewal_s(const X509 *certificate)
{
    int64_t issued_s = certificate_issued_s(certificate);
    return issued_s + (certificate_expiry_s(certificate) - issued_s) / 3;
}

int64_t certificate_expiry_s(const X509 *certificate)
{
    return seconds_of(X509_get0_notAfter(certificate));
}

int64_t certificate_check_period_ms(const X509 *certificate)
{
    int64_t life_s = certificate_expiry_s(certificate) - certificate_issued_s(certificate);
    return LESSER(GREATER(life_s, 1) * 1000 / CHECKS_IN_A_LIFE, LONGEST_CHECK_PERIOD_MS);
}

char *certificate_describe_skew(int64_t controller_s)
{
    int64_t ahead_s = time(NULL) - controller_s;
    if (llabs(ahead_s) < NOTABLE_SKEW_S)
        return NULL;
    AUTO_BUF struct buf gap = {0};
    duration_format_short(&gap, llabs(ahead_s));
    return xasprintf("clock skew: this machine's clock is %s %s the controller's", gap.data,
                     ahead_s > 0 ? "ahead of" : "behind");
}

void certificate_fingerprint(const X509 *certificate, uint8_t print[TLS_FINGERPRINT_BYTES])
{
    X509_digest(certificate, EVP_sha256(), print, NULL);
}
