#include "cli/programs.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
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

enum err_code program_run_own(const struct own_program *program, bool *succeeded, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_FREE char *path = xasprintf("%s/%s", programs, program->name);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, program->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, program->output, STDOUT_FILENO);
    if (program->folder)
        posix_spawn_file_actions_addchdir_np(&actions, program->folder);
    signal(SIGCHLD, SIG_DFL); /* if our caller had it ignored, the status would be lost */
    pid_t pid = 0;
    int failure = posix_spawn(&pid, path, &actions, NULL, program->argv, program->variables);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    int status = 0;
    if (failure || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return err_sys(err, "cannot run %s in %s", path,
                       program->folder ? program->folder : "this folder");
    *succeeded = status == 0;
    return ERR_NONE;
}
