#include "dialect/shell.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/strlist.h"
#include "dialect/dialect.h"
#include "model/software.h"

#define KEPT "DROVER_KEPT_"

/* What a shell sets for itself. */
static char *const own[] = {"_", "BASHOPTS", "OLDPWD", "PWD", "SHELLOPTS", "SHLVL"};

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

static bool is_identifier(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length > 0 && !name[length] && !isdigit((unsigned char)*name);
}

/* Values stay out of the command line, which anyone can read. One that the profile has left alone
 * is not set again, since it may be read-only. */
static void add_restorers(struct buf *out, ProtobufCBinaryData sent, struct variables *variables)
{
    struct arena *arena = variables->arena;
    struct variables names = {arena};
    variables_append_strings(&names, (char *)sent.data, sent.len);
    buf_add_text(out, "drover_keep() { eval \"[ \\\"\\${$1-}\\\" = \\\"\\$" KEPT "$1\\\" ] || "
                      "export $1=\\\"\\$" KEPT "$1\\\"; unset " KEPT "$1\"; }; ");
    for (size_t i = 0; i < names.count; i++) {
        char *name = arena_strndup(arena, names.items[i], strcspn(names.items[i], "="));
        const char *value = variables_get(variables, name);
        if (!value || !is_identifier(name) || strings_contain(own, COUNT_OF(own), name))
            continue;
        variables_set(variables, arena_printf(arena, KEPT "%s", name), value);
        buf_printf(out, "drover_keep %s; ", name);
    }
}

/* Only Bourne's family takes both -l and -c. The C shells read their own file whenever they start.
 */
char **shell_wrap_in_login(const Job *job, char **arguments, ProtobufCBinaryData sent,
                           struct variables *variables, const char *program_folder,
                           struct arena *arena)
{
    static char *const family[] = {"sh", "bash", "dash", "ksh", "mksh", "zsh"};
    char *shell = shell_of_owner(job);
    if (!strings_contain(family, COUNT_OF(family), basename(shell)))
        return arguments;
    AUTO_BUF struct buf command = {0};
    if (variables)
        add_restorers(&command, sent, variables);
    buf_add_text(&command,
                 "case :$PATH: in *:\"$1\":*) ;; *) PATH=$1:$PATH ;; esac; shift; exec \"$@\"");
    char *const login[] = {shell,
                           "-l",
                           "-c",
                           arena_strdup(arena, command.data),
                           basename(shell),
                           variables ? (char *)program_folder
                                     : kept_path(sent, program_folder, arena)};
    return software_prepend(arena, login, COUNT_OF(login), arguments);
}
