#include "fleet/choice.h"

#include <strings.h>

#include "base/buf.h"

enum err_code choice_read(const struct choice *choices, const char *option, const char *word,
                          int *value, struct err *err)
{
    AUTO_BUF struct buf known = {0};
    for (const struct choice *choice = choices; choice->name; choice++) {
        *value = choice->value;
        if (strcasecmp(word, choice->name) == 0)
            return ERR_NONE;
        if (known.len > 0)
            buf_add_text(&known, choice[1].name ? ", " : " or ");
        buf_add_text(&known, choice->name);
    }
    return err_set(err, ERR_INVALID, "%s takes %s, and not '%.60s'", option, buf_text(&known),
                   word);
}

const char *choice_name(const struct choice *choices, int value)
{
    while (choices->name && choices->value != value)
        choices++;
    return choices->name;
}
