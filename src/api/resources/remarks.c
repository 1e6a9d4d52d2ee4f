#include "api/resources/remarks.h"

#include <string.h>

#include "base/number.h"
#include "base/say.h"
#include "base/strlist.h"
#include "base/text.h"
#include "sheet/unicode.h"

static bool skip(const char **line, const char *prefix)
{
    bool has_it = text_starts_with(*line, prefix);
    *line += has_it ? strlen(prefix) : 0;
    return has_it;
}

static const char *without_heading(const char *program, const char *line, bool *is_warning)
{
    const char *rest = line;
    if (!skip(&rest, program) || !skip(&rest, ": "))
        rest = line;
    *is_warning = skip(&rest, "warning: ");
    skip(&rest, "error: ");
    return rest;
}

json_t *remarks_as_warnings(const char *program, const char *text)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    json_t *warnings = json_array();
    bool is_warning = false;
    for (size_t i = 0; i < lines.count; i++)
        json_array_append_new(warnings,
                              unicode_json(without_heading(program, lines.items[i], &is_warning)));
    return warnings;
}

enum err_code remarks_as_error(const char *program, const char *text, struct err *err)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    AUTO_BUF struct buf errors = {0};
    AUTO_BUF struct buf warnings = {0};
    uint64_t code = ERR_INVALID;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if ((skip(&line, SAY_CODE_PREFIX) && number_scan(&line, &code)) ||
            text_starts_with(line, "Try \"") || strcmp(line, "Exiting.") == 0)
            continue;
        bool is_warning = false;
        line = without_heading(program, line, &is_warning);
        struct buf *out = is_warning ? &warnings : &errors;
        buf_printf(out, "%s%s", out->len ? "; " : "", line);
    }
    /* To a command that is mostly a path that the user named, and no fault of the server's. */
    code = code == ERR_SYSTEM || code == ERR_NONE ? ERR_INVALID : code;
    if (errors.len + warnings.len == 0)
        return err_set(err, ERR_SYSTEM, "%s failed, and did not say why", program);
    return err_set(err, (enum err_code)code, "%s%s%s", buf_text(&errors),
                   errors.len && warnings.len ? "; " : "", buf_text(&warnings));
}
