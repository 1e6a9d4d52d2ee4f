#include "cli/submitter.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"
#include "base/paths.h"

enum err_code submitter_run(const struct submitter *submitter, uint64_t *job_id, struct err *err)
{
    AUTO_CLOSE int input = -1;
    AUTO_CLOSE int answer = -1;
    TRY(io_open_text(submitter->input ? submitter->input : "", &input, err));
    TRY(io_open_text("", &answer, err));
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *path = xasprintf("%s/%s", folder, submitter->program);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, answer, STDOUT_FILENO);
    if (submitter->folder)
        posix_spawn_file_actions_addchdir_np(&actions, submitter->folder);
    pid_t child = 0;
    int failure = posix_spawn(&child, path, &actions, NULL, submitter->argv, submitter->variables);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return err_set(err, ERR_SYSTEM, "cannot run %s in %s: %s", path,
                       submitter->folder ? submitter->folder : "this folder", strerror(failure));
    int status = 0;
    waitpid(child, &status, 0);
    char digits[32] = "";
    const char *cursor = digits;
    if (pread(answer, digits, sizeof digits - 1, 0) > 0 && number_scan(&cursor, job_id))
        return ERR_NONE;
    return status
               ? err_set(err, ERR_DENIED, "its job was refused")
               : err_set(err, ERR_INVALID, "the script's options keep the job's id from showing");
}
