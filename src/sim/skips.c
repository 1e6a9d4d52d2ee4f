#include "sim/skips.h"

#include <glib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

void skips_free(struct skips *skips)
{
    for (size_t i = 0; i < skips->count; i++)
        free(skips->items[i].first);
    free(skips->items);
    *skips = (struct skips){0};
}

static void append(struct skips *skips, const char *cause, size_t count, const char *first)
{
    g_autofree char *valid = g_utf8_make_valid(first, -1);
    struct buf printable = {0};
    text_add_printable(&printable, valid);
    skips->items = xgrow(skips->items, skips->count, sizeof *skips->items);
    skips->items[skips->count++] = (struct skip){cause, count, buf_take(&printable)};
}

void skips_add(struct skips *skips, const char *cause, const char *format, ...)
{
    skips->total++;
    for (size_t i = 0; i < skips->count; i++) {
        if (strcmp(skips->items[i].cause, cause) == 0) {
            skips->items[i].count++;
            return;
        }
    }
    AUTO_BUF struct buf first = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&first, format, values);
    va_end(values);
    append(skips, cause, 1, buf_text(&first));
}

void skips_copy(struct skips *copy, const struct skips *skips)
{
    for (size_t i = 0; i < skips->count; i++)
        append(copy, skips->items[i].cause, skips->items[i].count, skips->items[i].first);
    copy->total = skips->total;
}
