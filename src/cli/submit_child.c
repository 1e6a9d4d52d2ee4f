#include "cli/submit_child.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"
#include "base/paths.h"

enum err_code submit_child_run(const struct submit_child *child, uint64_t *job_id, struct err *err)
{
    AUTO_CLOSE int input = -1;
    AUTO_CLOSE int answer = -1;
    TRY(io_open_text(child->input ? child->input : "", &input, err));
    TRY(io_open_text("", &answer, err));
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *path = xasprintf("%s/%s", folder, child->program);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, answer, STDOUT_FILENO);
    if (child->folder)
        posix_spawn_file_actions_addchdir_np(&actions, child->folder);
    pid_t pid = 0;
    int failure = posix_spawn(&pid, path, &actions, NULL, child->argv, child->variables);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return err_set(err, ERR_SYSTEM, "cannot run %s in %s: %s", path,
                       child->folder ? child->folder : "this folder", strerror(failure));
    int status = 0;
    waitpid(pid, &status, 0);
    char digits[32] = "";
    const char *cursor = digits;
    if (pread(answer, digits, sizeof digits - 1, 0) > 0 && number_scan(&cursor, job_id))
        return ERR_NONE;
    return status
               ? err_set(err, ERR_DENIED, "its job was refused")
               : err_set(err, ERR_INVALID, "the script's options keep the job's id from showing");
}
