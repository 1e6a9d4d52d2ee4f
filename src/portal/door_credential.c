/* door_credential.c - where in a request its pass is. */
#include <event2/http.h>
#include <string.h>

#include "base/strlist.h"
#include "portal/door_parts.h"

enum {
    LONGEST_SECRET = 256
};

char *door_cookie_value(const char *secret, const char *proxy_user, struct arena *arena)
{
    if (!proxy_user)
        return arena_strdup(arena, secret);
    g_autofree char *tag = g_compute_checksum_for_string(G_CHECKSUM_SHA256, proxy_user, -1);
    return arena_printf(arena, "%s.%.16s", secret, tag);
}

/* Another site of the same domain can plant a second cookie of the name, which would make the
 * visitor work in its owner's account. So two are none. */
static enum err_code find_cookie(const struct door *door, const struct evkeyvalq *headers,
                                 struct arena *arena, char **value, struct err *err)
{
    AUTO_STRLIST struct strlist cookies = {0};
    for (const struct evkeyval *header = headers->tqh_first; header; header = header->next.tqe_next)
        if (g_ascii_strcasecmp(header->key, "Cookie") == 0)
            strlist_split(&cookies, header->value, "; \t");
    size_t length = strlen(door->cookie);
    *value = NULL;
    for (size_t i = 0; i < cookies.count; i++) {
        if (strncmp(cookies.items[i], door->cookie, length) != 0 || cookies.items[i][length] != '=')
            continue;
        if (*value)
            return err_set(err, ERR_DENIED, "there are two sessions; clear this site's cookies");
        *value = arena_strdup(arena, cookies.items[i] + length + 1);
    }
    if (!*value)
        return err_set(err, ERR_DENIED, "log in, or send a token as 'Authorization: Bearer TOKEN'");
    return ERR_NONE;
}

static enum err_code read_cookie(const struct door *door, const struct evkeyvalq *headers,
                                 struct arena *arena, const char **secret, struct err *err)
{
    char *value = NULL;
    TRY(find_cookie(door, headers, arena, &value, err));
    *secret = arena_strndup(arena, value, strcspn(value, "."));
    const char *named = door->settings && *door->settings->proxy_header
                            ? evhttp_find_header(headers, door->settings->proxy_header)
                            : NULL;
    if (named && strchr(value, '.') && strcmp(value, door_cookie_value(*secret, named, arena)) != 0)
        return err_set(err, ERR_DENIED, "somebody else has signed on since; log in again");
    return ERR_NONE;
}

enum err_code door_read_pass(const struct door *door, const struct evkeyvalq *headers,
                             struct arena *arena, struct door_caller *caller, struct err *err)
{
    static const char scheme[] = "Bearer ";
    const char *authorization = evhttp_find_header(headers, "Authorization");
    /* Any other scheme is for a proxy in front. */
    caller->by_cookie =
        !authorization || g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0;
    if (caller->by_cookie)
        TRY(read_cookie(door, headers, arena, &caller->secret, err));
    else
        caller->secret = g_strstrip(arena_strdup(arena, authorization + strlen(scheme)));
    if (strlen(caller->secret) > LONGEST_SECRET)
        return err_set(err, ERR_DENIED, "that is not one of this portal's tokens");
    return ERR_NONE;
}
