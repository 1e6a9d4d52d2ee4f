#include "site/portal.h"

#include <arpa/inet.h>
#include <string.h>

#include "site/sections.h"
#include "site/values.h"

static enum err_code read_address(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    TRY(value_check_text(value, err));
    struct in6_addr address;
    if (inet_pton(AF_INET, value->text, &address) != 1 &&
        inet_pton(AF_INET6, value->text, &address) != 1)
        return err_set(err, ERR_INVALID,
                       "it must be an IP address with no port, such as 127.0.0.1 or 0.0.0.0");
    *(const char **)field = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

static enum err_code read_port(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_read_number(reader, value, field, err));
    if (*(uint32_t *)field > UINT16_MAX)
        return err_set(err, ERR_INVALID, "a port is at most %d", UINT16_MAX);
    return ERR_NONE;
}

static enum err_code check_host_name(const char *name, struct err *err)
{
    return value_check_name(name, ".-", err);
}

static enum err_code read_apps_url(struct reader *reader, const struct value *value,
                                   UNUSED void *field, struct err *err)
{
    struct site_portal *portal = reader->site->portal;
    TRY(value_check_text(value, err));
    g_autofree char *text = g_ascii_strdown(value->text, -1);
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    bool is_secure = g_str_has_prefix(text, "https://");
    if (!host || check_host_name(host, err) || !(is_secure || g_str_has_prefix(text, "http://")) ||
        strlen(g_uri_get_path(uri)) > 1 || strpbrk(text, "?#@"))
        return err_set(err, ERR_INVALID,
                       "it must be an address with no path, such as https://apps.example.edu:7813");
    int port = g_uri_get_port(uri);
    g_autofree char *origin =
        g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, host,
                   port == (is_secure ? 443 : 80) ? -1 : port, "", NULL, NULL);
    portal->apps_url = arena_strdup(reader->arena, origin);
    portal->apps_host = arena_strdup(reader->arena, host);
    return ERR_NONE;
}

/* A row's tag: what a portal that is running does about a change, and so how two are compared. */
enum {
    FOLLOWS_RELOAD, /* the controller enforces it */
    TEXT_AT_START,
    NUMBER_AT_START, /* a uint32_t */
    NAMES_AT_START,
};

#define FIELD(name) offsetof(struct site_portal, name)

static const struct key keys[] = {
    {"enabled", value_read_flag, FIELD(enabled), .usual = "true"},
    {"listen", read_address, FIELD(listen), .tag = TEXT_AT_START},
    {"port", read_port, FIELD(port), .tag = NUMBER_AT_START},
    {"names", value_read_words, LIST_FIELD(struct site_portal, names, name_count),
     .check = check_host_name, .separators = ", ", .tag = NAMES_AT_START},
    {"apps_port", read_port, FIELD(apps_port), .tag = NUMBER_AT_START},
    {"apps_url", read_apps_url, FIELD(apps_url), .tag = TEXT_AT_START},
    {"certificate", value_read_path, FIELD(certificate), .tag = TEXT_AT_START},
    {"key", value_read_path, FIELD(key), .tag = TEXT_AT_START},
    {"nodes", section_read_portal_nodes},
    {"login", section_read_portal_login, USUALLY_EMPTY},
    {"user", value_read_name, FIELD(user), .tag = TEXT_AT_START},
    {"requests_per_second", value_read_number, FIELD(requests_per_second), .usual = "10000",
     .tag = NUMBER_AT_START},
    {"anonymous_requests_per_second", value_read_number, FIELD(anonymous_requests_per_second),
     .usual = "200", .tag = NUMBER_AT_START},
    {"workers_per_user", value_read_number, FIELD(workers_per_user), .usual = "32",
     .tag = NUMBER_AT_START},
    {"streams_per_user", value_read_number, FIELD(streams_per_user), .usual = "64",
     .tag = NUMBER_AT_START},
    {"connections", value_read_number, FIELD(connections), .usual = "8192", .tag = NUMBER_AT_START},
    {"request_timeout", value_read_period, FIELD(request_timeout_s), .usual = "2m",
     .tag = NUMBER_AT_START},
};

enum err_code section_read_portal(struct reader *reader, const struct value *value,
                                  UNUSED void *field, struct err *err)
{
    static const struct key_table table = {"'portal'", keys, COUNT_OF(keys)};
    struct site_portal *portal = reader->site->portal = arena_alloc(reader->arena, sizeof *portal);
    portal->user = "";
    TRY(reader_read_map(reader, &table, value, portal, err));
    if (portal->port && portal->port == portal->apps_port)
        return err_set(err, ERR_INVALID, "'apps_port' must differ from 'port'");
    if (!portal->certificate != !portal->key)
        return err_set(err, ERR_INVALID, "'certificate' and 'key' go together");
    return ERR_NONE;
}

void site_portal_add_names(const struct site_portal *portal, const char *host,
                           struct strlist *names)
{
    for (size_t i = 0; i < portal->name_count; i++)
        strlist_add(names, portal->names[i]);
    strlist_add(names, host);
    if (portal->apps_host)
        strlist_add(names, portal->apps_host);
    if (portal->listen)
        strlist_add(names, portal->listen);
    /* For a tunnel. */
    strlist_split(names, "localhost 127.0.0.1 ::1", " ");
}

static bool has_same_names(const struct site_portal *a, const struct site_portal *b)
{
    bool is_same = a->name_count == b->name_count;
    for (size_t i = 0; is_same && i < a->name_count; i++)
        is_same = strcmp(a->names[i], b->names[i]) == 0;
    return is_same;
}

static bool needs_restart(const struct key *key, const struct site_portal *a,
                          const struct site_portal *b)
{
    const void *first = (const char *)a + key->field;
    const void *second = (const char *)b + key->field;
    switch (key->tag) {
    case TEXT_AT_START:
        return g_strcmp0(*(const char *const *)first, *(const char *const *)second) != 0;
    case NUMBER_AT_START:
        return *(const uint32_t *)first != *(const uint32_t *)second;
    case NAMES_AT_START:
        return !has_same_names(a, b);
    default:
        return false;
    }
}

void site_portal_add_changed_keys(const struct site_portal *before, const struct site_portal *after,
                                  struct strlist *changed)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (needs_restart(&keys[i], before, after))
            strlist_add(changed, keys[i].name);
}
