/* store.c - the key `store`: SQLite, or the URL of a PostgreSQL database.
 *
 * No message quotes the value, since it may hold a password by mistake.
 */
#include <string.h>

#include "base/text.h"
#include "site/sections.h"
#include "site/url.h"
#include "site/values.h"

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
    if (url_has_password(text))
        return err_set(err, ERR_INVALID,
                       "a password must not be in the site file, which everyone may read; keep it "
                       "in a file of its own, and add ?passfile=PATH");
    *(char **)field = arena_strdup(reader->arena, text);
    return ERR_NONE;
}
