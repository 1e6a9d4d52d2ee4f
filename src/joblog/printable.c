#include "joblog/printable.h"

#include <glib.h>

#include "base/text.h"

char *printable_copy(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    struct buf printable = {0};
    text_add_printable(&printable, valid);
    return buf_take(&printable);
}
