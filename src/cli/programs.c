#include "cli/programs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strlist.h"

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name, const char *folder, struct arena *arena)
{
    if (*name == '/')
        return is_program(name) ? arena_strdup(arena, name) : NULL;
    const char *search = getenv("PATH");
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, search && !strchr(name, '/') ? search : "", ":");
    if (folder)
        strlist_add(&folders, folder);
    for (size_t i = 0; i < folders.count; i++) {
        char *path = arena_printf(arena, "%s/%s", folders.items[i], name);
        if (is_program(path))
            return path;
    }
    return NULL;
}
