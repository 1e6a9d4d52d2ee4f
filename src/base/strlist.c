#include "base/strlist.h"

#include <string.h>

#include "base/alloc.h"

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}

void strlist_add(struct strlist *list, const char *text)
{
    strlist_adopt(list, xstrdup(text));
}

void strlist_adopt(struct strlist *list, char *text)
{
    list->items = xgrow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        strlist_adopt(list, xstrndup(text, length));
        text += length;
    }
}

bool strings_contain(char *const *items, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(items[i], text) == 0)
            return true;
    return false;
}

bool strings_contain_any_case(char *const *items, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(items[i], text) == 0)
            return true;
    return false;
}

void strings_join(struct buf *out, char *const *items, size_t count, const char *separator)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buf_add_text(out, separator);
        buf_add_text(out, items[i]);
    }
}
