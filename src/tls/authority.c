#include "tls/authority.h"

#include <time.h>

#include "base/arena.h"
#include "base/duration.h"

#define SECTION "controller"
#define AUTHORITY_LIFE_S (DURATION_LONGEST_S / 2)

void authority_free(struct authority *authority)
{
    EVP_PKEY_free(authority->issuer.key);
    X509_free(authority->issuer.certificate);
    g_free(authority->listen);
    g_free(authority->address);
    *authority = (struct authority){0};
}

enum err_code authority_create(struct authority *authority, const char *cluster, struct err *err)
{
    TRY(pem_make_key(&authority->issuer.key, err));
    struct tls_holder holder = tls_holder_named(cluster, TLS_ROLE_AUTHORITY, 0);
    return certificate_issue(authority->issuer, &holder, authority->issuer.key, time(NULL),
                             AUTHORITY_LIFE_S, &authority->issuer.certificate, err);
}

enum err_code authority_save(const struct authority *authority, const char *folder, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    TRY(pem_write_key(arena_printf(&arena, "%s/" AUTHORITY_KEY, folder), authority->issuer.key,
                      err));
    TRY(pem_write_certificate(arena_printf(&arena, "%s/" AUTHORITY_CERTIFICATE, folder),
                              authority->issuer.certificate, err));
    g_autoptr(GKeyFile) settings = g_key_file_new();
    if (authority->listen)
        g_key_file_set_string(settings, SECTION, "listen", authority->listen);
    g_key_file_set_string(settings, SECTION, "address", authority->address);
    g_key_file_set_int64(settings, SECTION, "certificate_life_s", authority->certificate_life_s);
    if (authority->is_personal)
        g_key_file_set_boolean(settings, SECTION, "personal", true);
    gsize length = 0;
    g_autofree char *text = g_key_file_to_data(settings, &length, NULL);
    return pem_write_bytes(arena_printf(&arena, "%s/" AUTHORITY_SETTINGS, folder), text, length,
                           err);
}

char *authority_readdress(const char *settings, size_t length, const char *address)
{
    bool everywhere = g_str_equal(address, "0.0.0.0") || g_str_equal(address, "::");
    g_autoptr(GKeyFile) keys = g_key_file_new();
    g_key_file_load_from_data(keys, settings, length, G_KEY_FILE_NONE, NULL);
    g_key_file_set_string(keys, SECTION, "listen", address);
    g_key_file_set_string(keys, SECTION, "address", everywhere ? g_get_host_name() : address);
    return g_key_file_to_data(keys, NULL, NULL);
}

static enum err_code load_settings(struct authority *authority, const char *path, struct err *err)
{
    g_autoptr(GKeyFile) settings = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (g_key_file_load_from_file(settings, path, G_KEY_FILE_NONE, &error))
        authority->address = g_key_file_get_string(settings, SECTION, "address", &error);
    if (!error)
        authority->certificate_life_s =
            g_key_file_get_int64(settings, SECTION, "certificate_life_s", &error);
    if (error)
        return err_set(err, ERR_DAMAGED, "cannot read %s: %s", path, error->message);
    if (authority->certificate_life_s <= 0 || authority->certificate_life_s > DURATION_LONGEST_S)
        return err_set(err, ERR_DAMAGED, "%s: certificate_life_s is out of range", path);
    authority->is_personal = g_key_file_get_boolean(settings, SECTION, "personal", NULL);
    authority->listen = g_key_file_get_string(settings, SECTION, "listen", NULL);
    return ERR_NONE;
}

enum err_code authority_load(struct authority *authority, const char *folder, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    TRY(pem_read_key(arena_printf(&arena, "%s/" AUTHORITY_KEY, folder), &authority->issuer.key,
                     err));
    TRY(pem_read_certificate(arena_printf(&arena, "%s/" AUTHORITY_CERTIFICATE, folder),
                             &authority->issuer.certificate, err));
    if (!X509_check_private_key(authority->issuer.certificate, authority->issuer.key))
        return err_set(err, ERR_DAMAGED, "the key and the certificate in %s do not match", folder);
    return load_settings(authority, arena_printf(&arena, "%s/" AUTHORITY_SETTINGS, folder), err);
}

enum err_code authority_certify(const struct authority *authority, const struct tls_holder *holder,
                                EVP_PKEY *key, X509 **certificate, struct err *err)
{
    return certificate_issue(authority->issuer, holder, key, time(NULL),
                             authority->certificate_life_s, certificate, err);
}
