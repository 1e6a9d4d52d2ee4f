#include "fs/tool.h"

#include <fcntl.h>
#include <glib.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/strlist.h"
#include "net/hook.h"

#define GPFS_PROGRAMS "/usr/lpp/mmfs/bin"

enum {
    MOST_OUTPUT_BYTES = 256 << 20,
    LAST_WORDS_BYTES = 600,
};

static char *search_path(void)
{
    const char *own = getenv("PATH");
    return xasprintf("%s:" HOOK_SYSTEM_PATH ":" GPFS_PROGRAMS, own ? own : "");
}

static char *find_program(const char *name)
{
    AUTO_FREE char *path = search_path();
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, path, ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *program = xasprintf("%s/%s", folders.items[i], name);
        if (*program == '/' && access(program, X_OK) == 0)
            return program;
        free(program);
    }
    return NULL;
}

bool tool_exists(const char *name)
{
    AUTO_FREE char *program = find_program(name);
    return program != NULL;
}

/* restic takes its lock off when it is interrupted. */
static void end_with_parent(UNUSED void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGINT);
}

enum err_code tool_start(struct tool *tool, const char *const *words, struct err *err)
{
    snprintf(tool->name, sizeof tool->name, "%s", words[0]);
    AUTO_STRLIST struct strlist arguments = {0};
    char *program = find_program(words[0]);
    if (!program)
        return err_set(err, ERR_UNSUPPORTED, "%s is not installed on this node", words[0]);
    strlist_adopt(&arguments, program);
    for (size_t i = 1; words[i]; i++)
        strlist_add(&arguments, words[i]);

    AUTO_FREE char *path = search_path();
    const struct passwd *user = getpwuid(geteuid());
    AUTO_STRLIST struct strlist environment = {0};
    strlist_adopt(&environment, xasprintf("PATH=%s", path));
    strlist_adopt(&environment, xasprintf("HOME=%s", user ? user->pw_dir : "/"));
    strlist_add(&environment, "LC_ALL=C");
    if (tool->variable)
        strlist_add(&environment, tool->variable);

    int errors = memfd_create("errors", MFD_CLOEXEC);
    if (errors < 0 || !(tool->errors = fdopen(errors, "r")))
        return err_sys(err, "cannot start %s", tool->name);
    int output = -1;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes_and_fds(
            "/", (const char *const *)arguments.items, (const char *const *)environment.items,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, end_with_parent, NULL,
            tool->input ? tool->input : -1, -1, errors, NULL, NULL, 0, &tool->pid, NULL, &output,
            NULL, &error))
        return err_set(err, ERR_SYSTEM, "cannot start %s: %s", tool->name, error->message);
    tool->output = fdopen(output, "r");
    return tool->output ? ERR_NONE : err_sys(err, "cannot read from %s", tool->name);
}

static enum err_code explain(struct tool *tool, struct err *err)
{
    g_autoptr(GString) said = g_string_new(NULL);
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, tool->errors) > 0)
        if (*g_strstrip(line))
            g_string_append_printf(said, "%s%s", said->len ? "; " : "", line);
    rewind(tool->errors);
    const char *secret = tool->variable ? strchr(tool->variable, '=') + 1 : "";
    if (strchr(secret, '@'))
        g_string_replace(said, secret, "(the repository)", 0);
    if (said->len == 0)
        return err_set(err, ERR_SYSTEM, "%s failed with status %d", tool->name, tool->status);
    return err_set(err, ERR_SYSTEM, "%s failed: %s", tool->name,
                   said->str + said->len - LESSER(said->len, LAST_WORDS_BYTES));
}

enum err_code tool_finish(struct tool *tool, struct err *err)
{
    char rest[BUFSIZ];
    while (!feof(tool->output) && !ferror(tool->output))
        if (fread(rest, 1, sizeof rest, tool->output) == 0)
            break;
    int status = 0;
    if (waitpid(tool->pid, &status, 0) < 0)
        return err_sys(err, "cannot wait for %s", tool->name);
    tool->pid = 0;
    tool->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    rewind(tool->errors);
    return tool->status == 0 ? ERR_NONE : explain(tool, err);
}

void tool_close(struct tool *tool)
{
    if (tool->pid && kill(tool->pid, SIGKILL) == 0)
        waitpid(tool->pid, NULL, 0);
    if (tool->output)
        fclose(tool->output);
    if (tool->errors)
        fclose(tool->errors);
    *tool = (struct tool){0};
}

enum err_code tool_run(const char *const *words, struct buf *out, struct err *err)
{
    AUTO_TOOL struct tool tool = {0};
    TRY(tool_start(&tool, words, err));
    if (out)
        TRY(io_read_all(fileno(tool.output), tool.name, MOST_OUTPUT_BYTES, out, err));
    return tool_finish(&tool, err);
}
