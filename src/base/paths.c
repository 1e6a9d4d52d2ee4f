#include "base/paths.h"

#include <libgen.h>
#include <unistd.h>

#include "base/alloc.h"

char *paths_own_folder(void)
{
    if (geteuid() == 0)
        return xstrdup(PATHS_SYSTEM_FOLDER);
    const char *state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return xasprintf("%s/drover", state);
    const char *home = getenv("HOME");
    return home && *home == '/' ? xasprintf("%s/.local/state/drover", home) : NULL;
}

char *paths_program_folder(void)
{
    /* readlink, unlike realpath, still answers after an upgrade has replaced the program. */
    char program[4096] = "";
    UNUSED ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    return xstrdup(dirname(program));
}
