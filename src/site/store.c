/* store.c - the key `store`: SQLite, or the URL of a PostgreSQL database.
 *
 * No message quotes the value, since it may hold a password by mistake.
 */
#include <string.h>

#include "base/text.h"
#include "site/sections.h"
#include "site/values.h"

static bool has_password(const char *rest)
{
    const char *at = strrchr(rest, '@');
    if (at && memchr(rest, ':', (size_t)(at - rest)))
        return true;
    const char *query = strchr(rest, '?');
    g_autofree char *plain = query ? g_uri_unescape_string(query, NULL) : NULL;
    return query && strcasestr(plain ? plain : query, "password=");
}

enum err_code section_read_store(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    TRY(value_check_text(value, err));
    const char *text = value->text;
    if (strcasecmp(text, "sqlite") == 0)
        return ERR_NONE;
    if (!text_starts_with(text, "postgresql://") && !text_starts_with(text, "postgres://"))
        return err_set(err, ERR_INVALID,
                       "it must be sqlite, or a URL such as postgresql://drover@HOST/DATABASE");
    if (has_password(strstr(text, "//") + 2))
        return err_set(err, ERR_INVALID,
                       "a password must not be in the site file, which everyone may read; keep it "
                       "in a file of its own, and add ?passfile=PATH");
    *(char **)field = arena_strdup(reader->arena, text);
    return ERR_NONE;
}
