/* variables.h - an environment being put together, as NAME=value strings.
 *
 * It starts as {arena}. It points to the strings that it is given, and copies none of them.
 */
#ifndef BASE_VARIABLES_H
#define BASE_VARIABLES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

struct variables {
    struct arena *arena;
    char **items;
    size_t count;
};

/* NULL if it is not set. */
const char *variables_get(const struct variables *variables, const char *name);

/* In place of any of the same name. */
void variables_put(struct variables *variables, char *entry);
void variables_set(struct variables *variables, const char *name, const char *value);

/* Unless it is set already, or `value` is empty. */
void variables_default(struct variables *variables, const char *name, const char *value);

/* Both take strings that are each ended by a NUL. The first appends them without looking for
 * namesakes; the second puts a copy of each. */
void variables_append_strings(struct variables *variables, char *bytes, size_t length);
void variables_put_strings(struct variables *variables, const char *bytes, size_t length);

void variables_drop(struct variables *variables, bool (*unwanted)(const char *entry));
void variables_unset(struct variables *variables, const char *name);

/* For execve. */
char **variables_vector(const struct variables *variables);

#endif
