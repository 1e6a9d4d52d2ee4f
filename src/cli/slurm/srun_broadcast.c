#include "cli/slurm/srun_broadcast.h"

#include <inttypes.h>
#include <string.h>

#include "base/paths.h"
#include "cli/programs.h"

enum err_code srun_broadcast_command(const Step *step, const char *destination, const char *folder,
                                     char **program, struct arena *arena, char ***words,
                                     struct err *err)
{
    /* Where a task would look. */
    char *source = program_find(*program, folder, arena);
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
