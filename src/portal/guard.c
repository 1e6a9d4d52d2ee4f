#include "portal/guard.h"

#include <glib.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/strlist.h"

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:[]"

static bool is_ours(const struct portal *portal, const char *name)
{
    const struct site_portal *settings = portal->settings;
    return g_hostname_is_ip_address(name) || strcasecmp(name, "localhost") == 0 ||
           strcasecmp(name, g_get_host_name()) == 0 ||
           strings_contain_any_case(settings->names, settings->name_count, name) ||
           (portal->tls && *name != '.' &&
            X509_check_host(SSL_CTX_get0_certificate(portal->tls), name, 0, 0, NULL) == 1);
}

enum err_code guard_check_host(struct exchange *exchange, struct err *err)
{
    const char *host = exchange_header(exchange, "Host");
    if (!host || host[strspn(host, HOST_CHARACTERS)])
        return err_set(err, ERR_INVALID, "the request has no sound Host header");
    bool is_bracketed = *host == '[';
    host += is_bracketed;
    const char *name =
        arena_strndup(&exchange->arena, host, strcspn(host, is_bracketed ? "]" : ":"));
    if (!is_ours(exchange->portal, name))
        return err_set(err, ERR_DENIED,
                       "the portal does not go by the name '%.80s'; if it should, add that to "
                       "'names' under 'portal' in the site file",
                       name);
    return ERR_NONE;
}

/* A portal without TLS may be behind a proxy that has it. */
static bool is_own_origin(const struct exchange *exchange, const char *origin)
{
    bool has_scheme = g_str_has_prefix(origin, "https://") ||
                      (!exchange->portal->has_tls && g_str_has_prefix(origin, "http://"));
    return has_scheme &&
           strcasecmp(strchr(origin, '/') + 2, exchange_header(exchange, "Host")) == 0;
}

enum err_code guard_check_origin(const struct exchange *exchange, bool has_cookie, struct err *err)
{
    const char *origin = exchange_header(exchange, "Origin");
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    if ((origin && !is_own_origin(exchange, origin)) || (site && strcmp(site, "same-origin") != 0))
        return err_set(err, ERR_DENIED,
                       "the request comes from a page of another origin; a proxy in front of the "
                       "portal must pass on the Host header as it is");
    if (has_cookie && !origin && !site)
        return err_set(err, ERR_DENIED,
                       "a request with a session's cookie needs an Origin header; scripts should "
                       "use a personal token");
    return ERR_NONE;
}

enum err_code guard_check_user(const struct exchange *exchange, struct err *err)
{
    const char *header = exchange_header(exchange, "Drover-Expected-User");
    AUTO_FREE char *decoded = header ? evhttp_uridecode(header, false, NULL) : NULL;
    const char *expected =
        header ? decoded
               : json_string_value(json_object_get(exchange->parameters, "expected_user"));
    if (expected && strcmp(expected, exchange->user->user_name) != 0)
        return err_set(err, ERR_DENIED, "this session was not opened by these pages; log in again");
    return ERR_NONE;
}

void guard_add_headers(struct exchange *exchange)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        exchange_add_header(exchange, headers[i][0], headers[i][1]);
    /* With a certificate that browsers may not know, this would leave no way past their warning. */
    if (exchange->portal->settings->certificate)
        exchange_add_header(exchange, "Strict-Transport-Security", "max-age=31536000");
}

bool guard_passes_header(const char *name)
{
    static char *const passed[] = {"Accept-Ranges", "Content-Disposition", "Content-Range", "ETag",
                                   "Location",      "X-Accel-Buffering"};
    return strings_contain_any_case(passed, COUNT_OF(passed), name);
}

void guard_add_page_policy(struct exchange *exchange)
{
    exchange_set_header(exchange, "Content-Security-Policy",
                        "default-src 'none'; script-src 'self'; style-src 'self'; "
                        "img-src 'self' data: blob:; "
                        "font-src 'self'; connect-src 'self'; base-uri 'none'; "
                        "form-action 'self'; frame-ancestors 'none'");
    exchange_add_header(exchange, "Referrer-Policy", "same-origin");
    exchange_add_header(exchange, "Cross-Origin-Opener-Policy", "same-origin");
    exchange_add_header(exchange, "X-Frame-Options", "DENY");
}
