#include "cli/slurm/sbatch_script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/script.h"
#include "base/strlist.h"
#include "base/words.h"
#include "dialect/pbs/export.h"
#include "dialect/pbs/in_sbatch.h"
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
    /* PBS needs no #! line. */
    if (slurm_check_script(&script->text, script->label, &script->start, err) &&
        !pbs_is_only_dialect(&script->text))
        return err->code;
    size_t stray = script_find_crlf(&script->text);
    if (stray)
        slurm_add_notice(options, "%s:%zu: " SCRIPT_STRAY_CRLF, script->label, stray);
    return ERR_NONE;
}

enum err_code sbatch_script_read(struct sbatch_script *script, const struct option_table *table,
                                 struct slurm_job_options *options, struct err *err)
{
    const struct buf *text = &script->text;
    bool minds_others = !slurm_option_given(options, SLURM_OPT_IGNORE_PBS);
    script->is_pbs = minds_others && pbs_is_only_dialect(text);
    script->pbs.notices.arena = options->arena;
    if (script->is_pbs)
        return pbs_read_directives(&script->pbs, text, script->label, NULL, err);
    TRY(slurm_read_directives(text, script->label, table, options, err));
    if (minds_others && directives_find(text, "#$", false) &&
        !directives_find(text, "#SBATCH", false))
        slurm_add_notice(options,
                         "%s is written for Grid Engine, so it gets nothing that it asks for; "
                         "submit it with qsub, which reads it",
                         script->label);
    return ERR_NONE;
}

static enum err_code merge_pbs(struct sbatch_script *script, struct slurm_request *request,
                               struct buf *environment, struct err *err)
{
    struct pbs_request pbs = {&script->pbs, request->now_ms, request->folder};
    Submit *submit = request->submit;
    TRY(pbs_build_request(&pbs, err));
    TRY(pbs_merge_into_slurm(&pbs, request, err));
    TRY(pbs_export_over(&pbs, submit->request->batch->submit_host, environment, err));
    submit->payload->environment =
        (ProtobufCBinaryData){environment->len, (uint8_t *)environment->data};
    return ERR_NONE;
}

enum err_code sbatch_script_add_pbs(struct sbatch_script *script, struct slurm_request *request,
                                    struct buf *environment, struct err *err)
{
    enum err_code code = script->is_pbs ? merge_pbs(script, request, environment, err) : ERR_NONE;
    for (size_t i = 0; i < script->pbs.notices.count; i++)
        slurm_add_notice(request->options, "%s", script->pbs.notices.items[i]);
    return code;
}
