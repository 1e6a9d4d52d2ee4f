#include "shepherd/errand.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "dialect/slurm/environment.h"
#include "model/staging.h"
#include "shepherd/variables.h"

#define ERROR_MARK "drover: error: "

/* Nothing of the user's environment goes with it, since rclone reads options from there. */
enum err_code errand_become(const Launch *launch, const struct node *node, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    char **arguments = variables_arguments(
        launch, arena_printf(&arena, "%s/drover-fs", node->program_folder), &arena);
    struct variables variables = {&arena};
    environment_add_login_defaults(&variables, launch->job->owner, node->program_folder);
    variables_default(&variables, PATHS_SOCKET_VARIABLE,
                      arena_printf(&arena, "%s/" PATHS_SOCKET, node->folder));
    if (chdir("/") == 0)
        execve(arguments[0], arguments, variables_vector(&variables));
    return err_sys(err, "cannot run %s", arguments[0]);
}

void errand_read_log(int log, Ended *ended, struct arena *arena)
{
    struct stat status;
    if (!ended->outcome || fstat(log, &status) < 0)
        return;
    char *text = arena_alloc(arena, ERRAND_LOG_BYTES + 1);
    ssize_t got = pread(log, text, ERRAND_LOG_BYTES, GREATER(status.st_size - ERRAND_LOG_BYTES, 0));
    ended->outcome->log = (ProtobufCBinaryData){(size_t)GREATER(got, 0), (uint8_t *)text};
    const char *error = NULL;
    for (const char *at = text; (at = strstr(at, ERROR_MARK));)
        error = at += strlen(ERROR_MARK);
    if (error && ended->outcome->exit_status && ended->cause == END_CAUSE__EXITED)
        ended->explanation = arena_strndup(arena, error, strcspn(error, "\n"));
}
