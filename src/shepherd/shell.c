#include "shepherd/shell.h"

#include <string.h>

#include "base/strlist.h"
#include "model/software.h"

static char *own_shell(const Job *job)
{
    return *job->owner->shell ? job->owner->shell : "/bin/sh";
}

char *shell_interpreter(const Launch *launch)
{
    const Batch *batch = launch->job->request->batch;
    ProtobufCBinaryData script = launch->payload->script;
    if (*batch->interpreter)
        return batch->interpreter;
    return script.len >= 2 && memcmp(script.data, "#!", 2) == 0 ? NULL : own_shell(launch->job);
}

/* Only Bourne's family takes both -l and -c. The C shells read their own file whenever they start. */
char **shell_wrap_in_login(const Job *job, char **arguments, const char *kept_path,
                           struct variables *variables)
{
    static char *const family[] = {"sh", "bash", "dash", "ksh", "mksh", "zsh"};
    char *shell = own_shell(job);
    if (!strings_contain(family, COUNT_OF(family), basename(shell)))
        return arguments;
    char *const login[] = {shell,
                           "-l",
                           "-c",
                           "case :$PATH: in *:\"$1\":*) ;; *) PATH=$1:$PATH ;; esac; shift; "
                           "exec \"$@\"",
                           basename(shell),
                           arena_strdup(variables->arena, kept_path)};
    return software_prepend(variables->arena, login, COUNT_OF(login), arguments);
}
