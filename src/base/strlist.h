/* strlist.h - a list of strings that it owns. A zeroed one is empty.
 *
 * Once it holds anything, items[count] is NULL, so it can serve as an argument vector.
 */
#ifndef BASE_STRLIST_H
#define BASE_STRLIST_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"

struct strlist {
    char **items;
    size_t count;
};

void strlist_free(struct strlist *list);
#define AUTO_STRLIST __attribute__((cleanup(strlist_free)))

void strlist_add(struct strlist *list, const char *text);

/* Adds a string from malloc, and takes it over. */
void strlist_adopt(struct strlist *list, char *text);

/* Adds each non-empty piece of `text` between any of the separators. */
void strlist_split(struct strlist *list, const char *text, const char *separators);

/* Drops each string that equals the one before it. */
void strlist_drop_repeats(struct strlist *list);

/* Sorts it as by strcmp, and drops the repeats. */
void strlist_sort_unique(struct strlist *list);

/* These take a bare array, so that they serve the repeated fields of messages too. */
bool strings_contain(char *const *items, size_t count, const char *text);
bool strings_contain_any_case(char *const *items, size_t count, const char *text);
void strings_join(struct buf *out, char *const *items, size_t count, const char *separator);

#endif
