#include "base/local_zone.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *name_in(const char *path, const char *otherwise)
{
    const char *folder = strstr(path, "zoneinfo/");
    return folder ? folder + strlen("zoneinfo/") : otherwise;
}

char *local_zone_machine_name(struct arena *arena)
{
    char path[PATH_MAX] = "";
    if (readlink("/etc/localtime", path, sizeof path - 1) < 0)
        return access("/etc/localtime", F_OK) == 0 ? "" : "UTC";
    return arena_strdup(arena, name_in(path, ""));
}

char *local_zone_name(struct arena *arena)
{
    const char *name = getenv("TZ");
    if (!name)
        return local_zone_machine_name(arena);
    name += *name == ':';
    return arena_strdup(arena, name_in(name, name));
}

void local_zone_set(const char *name)
{
    if (name)
        setenv("TZ", name, true);
    else
        unsetenv("TZ");
    tzset();
}
