#include "cli/sbatch_script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/script.h"
#include "base/strlist.h"
#include "base/words.h"
#include "dialect/slurm/directives.h"
#include "model/limits.h"

/* Tries *path, and then, for a bare name, each folder of PATH. Leaves *path at what it opened. */
static int open_script(const char **path, struct arena *arena)
{
    int fd = open(*path, O_RDONLY | O_CLOEXEC);
    const char *search = getenv("PATH");
    if (fd >= 0 || errno != ENOENT || !**path || strchr(*path, '/') || !search)
        return fd;
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, search, ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *candidate = arena_printf(arena, "%s/%s", folders.items[i], *path);
        fd = open(candidate, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            *path = candidate;
            return fd;
        }
    }
    errno = ENOENT;
    return -1;
}

static enum err_code read_file(struct sbatch_script *script, const char *name, struct arena *arena,
                               struct err *err)
{
    script->path = name;
    script->job_name = basename(name);
    AUTO_CLOSE int fd = open_script(&script->path, arena);
    script->label = script->path;
    if (fd >= 0)
        return io_read_all(fd, name, LIMIT_SCRIPT_BYTES, &script->text, err);
    const char *look_alike = words_find_look_alike(name);
    if (look_alike)
        return err_sys(err, "Unable to open file %s, which has %s", name, look_alike);
    return err_sys(err, "Unable to open file %s", name);
}

static enum err_code wrap(struct sbatch_script *script, const char *command, const char *operand,
                          struct err *err)
{
    if (operand)
        return err_set(err, ERR_INVALID,
                       "Script arguments not permitted with --wrap option; put '%.60s' inside the "
                       "command's quotes",
                       operand);
    script->label = "--wrap";
    script->job_name = "wrap";
    buf_printf(&script->text, "#!/bin/sh\n%s\n", command);
    return ERR_NONE;
}

enum err_code sbatch_script_load(struct sbatch_script *script, struct slurm_job_options *options,
                                 const char *operand, struct err *err)
{
    const char *command = slurm_option_value(options, SLURM_OPT_WRAP);
    if (command)
        return wrap(script, command, operand, err);
    if (operand) {
        TRY(read_file(script, operand, options->arena, err));
    } else {
        script->label = "stdin";
        script->job_name = "sbatch";
        TRY(io_read_all(STDIN_FILENO, "the script", LIMIT_SCRIPT_BYTES, &script->text, err));
    }
    if (script_clean(&script->text, err))
        return err_prefix(err, "%s", script->label);
    TRY(slurm_check_script(&script->text, script->label, &script->start, err));
    size_t stray = script_find_crlf(&script->text);
    if (stray)
        slurm_add_notice(options,
                         "%s:%zu: this line ends in CR LF, unlike those above it, so the CR is "
                         "kept as data; if it is not, run dos2unix on the file",
                         script->label, stray);
    return ERR_NONE;
}
