#include "dialect/shell.h"

#include <string.h>

#include "base/strlist.h"
#include "dialect/dialect.h"
#include "model/software.h"

char *shell_of_owner(const Job *job)
{
    return *job->owner->shell ? job->owner->shell : "/bin/sh";
}

char *shell_interpreter(const Launch *launch)
{
    const Batch *batch = launch->job->request->batch;
    ProtobufCBinaryData script = launch->payload->script;
    if (*batch->interpreter)
        return batch->interpreter;
    return script.len >= 2 && memcmp(script.data, "#!", 2) == 0 ? NULL
                                                                : shell_of_owner(launch->job);
}

static char *kept_path(ProtobufCBinaryData environment, const char *program_folder,
                       struct arena *arena)
{
    struct variables sent = {arena};
    variables_append_strings(&sent, (char *)environment.data, environment.len);
    variables_default(&sent, "PATH", program_folder);
    dialect_put_on_path(&sent, program_folder);
    return arena_strdup(arena, variables_get(&sent, "PATH"));
}

/* Only Bourne's family takes both -l and -c. The C shells read their own file whenever they start.
 */
char **shell_wrap_in_login(const Job *job, char **arguments, ProtobufCBinaryData sent,
                           const char *program_folder, struct arena *arena)
{
    static char mends_path[] =
        "case :$PATH: in *:\"$1\":*) ;; *) PATH=$1:$PATH ;; esac; shift; exec \"$@\"";
    static char *const family[] = {"sh", "bash", "dash", "ksh", "mksh", "zsh"};
    char *shell = shell_of_owner(job);
    if (!strings_contain(family, COUNT_OF(family), basename(shell)))
        return arguments;
    char *const login[] = {
        shell, "-l", "-c", mends_path, basename(shell), kept_path(sent, program_folder, arena)};
    return software_prepend(arena, login, COUNT_OF(login), arguments);
}
