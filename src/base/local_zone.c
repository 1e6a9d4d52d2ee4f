#include "base/local_zone.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

char *local_zone_name(struct arena *arena)
{
    char path[PATH_MAX] = "";
    const char *name = getenv("TZ");
    if (name)
        name += *name == ':';
    else if (readlink("/etc/localtime", path, sizeof path - 1) >= 0)
        name = path;
    else
        return access("/etc/localtime", F_OK) == 0 ? "" : "UTC";
    const char *folder = strstr(name, "zoneinfo/");
    return arena_strdup(arena, folder ? folder + strlen("zoneinfo/") : name);
}

void local_zone_set(const char *name)
{
    if (name)
        setenv("TZ", name, true);
    else
        unsetenv("TZ");
    tzset();
}
