#include "base/variables.h"

#include <string.h>

static char **find(const struct variables *variables, const char *name, size_t length)
{
    for (size_t i = 0; i < variables->count; i++) {
        const char *entry = variables->items[i];
        if (*entry == *name && strncmp(entry, name, length) == 0 && entry[length] == '=')
            return &variables->items[i];
    }
    return NULL;
}

const char *variables_get(const struct variables *variables, const char *name)
{
    size_t length = strlen(name);
    char **entry = find(variables, name, length);
    return entry ? *entry + length + 1 : NULL;
}

void variables_put(struct variables *variables, char *entry)
{
    char **namesake = find(variables, entry, strcspn(entry, "="));
    if (namesake)
        *namesake = entry;
    else
        ARENA_PUSH(variables->arena, variables->items, variables->count, entry);
}

void variables_set(struct variables *variables, const char *name, const char *value)
{
    variables_put(variables, arena_printf(variables->arena, "%s=%s", name, value));
}

void variables_default(struct variables *variables, const char *name, const char *value)
{
    if (*value && !variables_get(variables, name))
        variables_set(variables, name, value);
}

void variables_append_strings(struct variables *variables, char *bytes, size_t length)
{
    for (const char *end = NULL; length > 0 && (end = memchr(bytes, '\0', length));) {
        ARENA_PUSH(variables->arena, variables->items, variables->count, bytes);
        size_t taken = (size_t)(end - bytes) + 1;
        bytes += taken;
        length -= taken;
    }
}

void variables_put_strings(struct variables *variables, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    struct variables added = {variables->arena};
    variables_append_strings(&added, arena_copy(variables->arena, bytes, length), length);
    for (size_t i = 0; i < added.count; i++)
        variables_put(variables, added.items[i]);
}

void variables_drop(struct variables *variables, bool (*unwanted)(const char *entry))
{
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++)
        if (!unwanted(variables->items[i]))
            variables->items[kept++] = variables->items[i];
    variables->count = kept;
}

void variables_unset(struct variables *variables, const char *name)
{
    for (char **entry = NULL; (entry = find(variables, name, strlen(name)));)
        *entry = variables->items[--variables->count];
}

char **variables_vector(const struct variables *variables)
{
    char **vector = arena_alloc(variables->arena, (variables->count + 1) * sizeof *vector);
    for (size_t i = 0; i < variables->count; i++)
        vector[i] = variables->items[i];
    return vector;
}
