#include "base/strlist.h"

#include <string.h>

#include "base/alloc.h"
#include "base/compare.h"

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

void strlist_drop_repeats(struct strlist *list)
{
    if (list->count < 2)
        return;
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (strcmp(list->items[i], list->items[kept - 1]) == 0)
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    list->items[kept] = NULL;
}

void strlist_sort_unique(struct strlist *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
    strlist_drop_repeats(list);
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
