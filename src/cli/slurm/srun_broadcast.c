#include "cli/slurm/srun_broadcast.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/strlist.h"

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Where a task would look: along the PATH, and then in its working directory. */
static char *find_program(char *name, const char *folder, struct arena *arena)
{
    const char *search = getenv("PATH");
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, search && !strchr(name, '/') ? search : "", ":");
    strlist_add(&folders, folder);
    for (size_t i = 0; i < folders.count; i++) {
        char *path = *name == '/' ? name : arena_printf(arena, "%s/%s", folders.items[i], name);
        if (is_program(path))
            return path;
    }
    return NULL;
}

enum err_code srun_broadcast_command(const Step *step, const char *destination, const char *folder,
                                     char **program, struct arena *arena, char ***words,
                                     struct err *err)
{
    char *source = find_program(*program, folder, arena);
    if (!source)
        return err_set(err, ERR_INVALID, "--bcast: there is no program '%.200s' here", *program);
    char *name = arena_printf(arena, "%" PRIu64 ".%u", step->job_id, step->id);
    char *target = arena_strdup(arena, destination ? destination : "");
    if (*target != '/')
        target = arena_printf(arena, "%s/%s", folder, target);
    if (target[strlen(target) - 1] == '/')
        target = arena_printf(arena, "%sslurm_bcast_%s", target, name);
    AUTO_FREE char *programs = paths_program_folder();
    char *command[] = {
        arena_printf(arena, "%s/sbcast", programs), "-fpj", name, "--", source, target, NULL};
    *words = arena_copy(arena, command, sizeof command);
    *program = target;
    return ERR_NONE;
}
