#include "base/paths.h"

#include <libgen.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strlist.h"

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

static bool has_slurm(const char *folder)
{
    AUTO_FREE char *sbatch = xasprintf("%s/sbatch", folder);
    AUTO_FREE char *real = *folder == '/' ? realpath(sbatch, NULL) : NULL;
    if (!real || access(real, X_OK) < 0)
        return false;
    AUTO_FREE char *sibling = xasprintf("%s/drover-admin", dirname(real));
    return access(sibling, F_OK) < 0;
}

enum err_code paths_find_slurm(const char *given, char **folder, struct err *err)
{
    AUTO_STRLIST struct strlist folders = {0};
    const char *path = getenv("PATH");
    if (given)
        strlist_add(&folders, given);
    else
        strlist_split(&folders, path ? path : "", ":");
    for (size_t i = 0; i < folders.count; i++) {
        if (has_slurm(folders.items[i])) {
            *folder = xstrdup(folders.items[i]);
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "%s has no sbatch that is Slurm's",
                   given ? given : "the PATH");
}
