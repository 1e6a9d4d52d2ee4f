#include "site/url.h"

#include <glib.h>
#include <string.h>

bool url_has_password(const char *url)
{
    const char *rest = strstr(url, "://");
    if (!rest)
        return false;
    rest += strlen("://");
    const char *at = strrchr(rest, '@');
    if (at && memchr(rest, ':', (size_t)(at - rest)))
        return true;
    const char *query = strchr(rest, '?');
    g_autofree char *plain = query ? g_uri_unescape_string(query, NULL) : NULL;
    return query && strcasestr(plain ? plain : query, "password=");
}
