#include "portal/apps/crossing.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "portal/door.h"

static const char *const of_one_hop[] = {"Connection", "Keep-Alive", "Upgrade", "TE",
                                         "Trailer",    "Proxy-*",    NULL};

/* Credentials, and what sign-on proxies say of the caller. Some servers read '_' as '-'. */
static const char *const kept_from_apps[] = {"Authorization",       "Cookie",         "Forwarded",
                                             "X[-_]Forwarded[-_]*", "X[-_]Real[-_]*", "X-Scheme",
                                             "X-Auth-Request-*",    "*Drover*",       NULL};

/* These would reach beyond the app: to its host, and so the portal, or to the other apps. */
static const char *const kept_from_browsers[] = {
    "Set-Cookie*", "Clear-Site-Data",        "Strict-Transport-Security",
    "Alt-Svc",     "Service-Worker-Allowed", "Access-Control-*",
    NULL};

static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns != NULL;
}

static bool says(const struct head *head, const char *name, const char *value)
{
    const char *found = head_get(head, name);
    return found && strcasecmp(found, value) == 0;
}

enum err_code crossing_check_source(const struct head *request, struct err *err)
{
    const char *origin = head_get(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    bool is_own = !origin || (authority && says(request, "Host", authority + strlen("://")));
    bool is_foreign = says(request, "Sec-Fetch-Site", "cross-site") ||
                      says(request, "Sec-Fetch-Site", "same-site");
    bool only_leads_here =
        strcmp(request->words[0], "GET") == 0 && says(request, "Sec-Fetch-Dest", "document");
    if (!is_own || (is_foreign && !only_leads_here))
        return err_set(err, ERR_DENIED, "a page of another site may not use this app");
    return ERR_NONE;
}

bool crossing_asks_for_websocket(const struct head *request)
{
    return head_lists(request, "Connection", "upgrade") && says(request, "Upgrade", "websocket");
}

static void split_cookies(const struct head *request, struct strlist *cookies)
{
    for (size_t i = 0; i < request->field_count; i++)
        if (strcasecmp(request->fields[i].name, "Cookie") == 0)
            strlist_split(cookies, request->fields[i].value, ";");
    for (size_t i = 0; i < cookies->count; i++)
        g_strstrip(cookies->items[i]);
}

void crossing_find_cookies(const struct head *request, const char *name, struct strlist *values)
{
    AUTO_STRLIST struct strlist cookies = {0};
    split_cookies(request, &cookies);
    for (size_t i = 0; i < cookies.count; i++)
        if (text_starts_with(cookies.items[i], name) && cookies.items[i][strlen(name)] == '=')
            strlist_add(values, cookies.items[i] + strlen(name) + 1);
}

/* The value counts too: a cookie with no name comes back as its value alone. */
static bool is_ours(const char *cookie)
{
    return strcasestr(cookie, DOOR_COOKIE_STEM) || strcasestr(cookie, CROSSING_COOKIE_STEM);
}

static void write_cookies(const struct head *request, struct evbuffer *output)
{
    AUTO_STRLIST struct strlist cookies = {0};
    split_cookies(request, &cookies);
    AUTO_BUF struct buf line = {0};
    for (size_t i = 0; i < cookies.count; i++)
        if (!is_ours(cookies.items[i]))
            buf_printf(&line, "%s%s", line.len ? "; " : "", cookies.items[i]);
    if (line.len)
        evbuffer_add_printf(output, "Cookie: %s\r\n", line.data);
}

static void write_field(const struct head_field *field, struct evbuffer *output)
{
    evbuffer_add_printf(output, "%s: %s\r\n", field->name, field->value);
}

void crossing_write_request(const struct head *request, const struct crossing_client *client,
                            struct evbuffer *output)
{
    evbuffer_add_printf(output, "%s %s %s\r\n", request->words[0], request->words[1],
                        request->words[2]);
    for (size_t i = 0; i < request->field_count; i++) {
        const char *name = request->fields[i].name;
        if (!is_among(name, of_one_hop) && !is_among(name, kept_from_apps))
            write_field(&request->fields[i], output);
    }
    write_cookies(request, output);
    if (crossing_asks_for_websocket(request))
        evbuffer_add_printf(output, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
    evbuffer_add_printf(output, "X-Forwarded-For: %s\r\nX-Forwarded-Proto: %s\r\n\r\n",
                        client->address, client->is_secure ? "https" : "http");
}

static void write_set_cookie(const char *text, const char *base, struct evbuffer *output)
{
    g_auto(GStrv) parts = g_strsplit(text, ";", -1);
    if (!parts[0] || is_ours(parts[0]))
        return;
    evbuffer_add_printf(output, "Set-Cookie: %s", parts[0]);
    const char *path = base;
    for (char **part = parts + 1; *part; part++) {
        char *value = g_strstrip(*part);
        char *name = strsep(&value, "=");
        g_strchomp(name);
        bool is_path = strcasecmp(name, "Path") == 0;
        if (is_path && value && text_starts_with(g_strstrip(value), base))
            path = value;
        else if (!is_path && strcasecmp(name, "Domain") != 0)
            evbuffer_add_printf(output, "; %s%s%s", name, value ? "=" : "", value ? value : "");
    }
    evbuffer_add_printf(output, "; Path=%s\r\n", path);
}

void crossing_write_response(const struct head *response, const char *base, const char *connection,
                             struct evbuffer *output)
{
    evbuffer_add_printf(output, "HTTP/1.1 %s %s\r\n", response->words[1], response->words[2]);
    for (size_t i = 0; i < response->field_count; i++) {
        const struct head_field *field = &response->fields[i];
        if (strcasecmp(field->name, "Set-Cookie") == 0)
            write_set_cookie(field->value, base, output);
        else if (!is_among(field->name, of_one_hop) && !is_among(field->name, kept_from_browsers))
            write_field(field, output);
    }
    if (strcmp(response->words[1], "101") == 0)
        evbuffer_add_printf(output, "Upgrade: websocket\r\n");
    if (connection)
        evbuffer_add_printf(output, "Connection: %s\r\n", connection);
    evbuffer_add(output, "\r\n", 2);
}
