#include "base/pathname.h"

#include <stdbool.h>
#include <string.h>

static size_t add_parts(char *tidy, size_t length, const char *path)
{
    while (*path) {
        size_t part = strcspn(path, "/");
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            while (length > 0 && tidy[--length] != '/')
                continue;
        } else if (part > 1 || (part == 1 && *path != '.')) {
            tidy[length++] = '/';
            memcpy(tidy + length, path, part);
            length += part;
        }
        path += part + (path[part] == '/');
    }
    return length;
}

char *pathname_tidy(struct arena *arena, const char *folder, const char *path)
{
    if (*path == '/')
        folder = "";
    char *tidy = arena_alloc(arena, strlen(folder) + strlen(path) + sizeof "//");
    size_t length = add_parts(tidy, add_parts(tidy, 0, folder), path);
    if (length == 0)
        tidy[length++] = '/';
    tidy[length] = '\0';
    return tidy;
}

const char *pathname_below(const char *path, const char *folder)
{
    if (strcmp(folder, "/") == 0)
        return path[1] ? path : "";
    size_t length = strlen(folder);
    bool below = strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
    return below ? path + length : NULL;
}
