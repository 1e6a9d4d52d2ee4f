#include "joblog/skips.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "joblog/printable.h"

void skips_free(struct skips *skips)
{
    for (size_t i = 0; i < skips->count; i++)
        free(skips->items[i].first);
    free(skips->items);
    *skips = (struct skips){0};
}

static void append(struct skips *skips, const char *cause, size_t count, const char *first)
{
    skips->items = xgrow(skips->items, skips->count, sizeof *skips->items);
    skips->items[skips->count++] = (struct skip){cause, count, printable_copy(first)};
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
