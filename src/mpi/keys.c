#include "mpi/keys.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"

/* An entry is its name, a NUL, and its value. */
static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

void keys_free(struct keys *keys)
{
    tdestroy(keys->tree, free);
    keys->tree = NULL;
}

void keys_put(struct keys *keys, const char *name, const char *value)
{
    char *entry = xasprintf("%s%c%s", name, '\0', value);
    char **slot = tsearch(entry, &keys->tree, compare);
    if (!slot)
        abort();
    if (*slot != entry)
        free(*slot);
    *slot = entry;
}

const char *keys_get(const struct keys *keys, const char *name)
{
    char **slot = tfind(name, &keys->tree, compare);
    return slot ? *slot + strlen(*slot) + 1 : NULL;
}
