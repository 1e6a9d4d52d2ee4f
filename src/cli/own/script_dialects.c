#include "cli/own/script_dialects.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/script.h"
#include "cli/job_command.h"
#include "dialect/pbs/request.h"
#include "dialect/sge/request.h"
#include "dialect/slurm/components.h"
#include "dialect/slurm/directives.h"
#include "model/limits.h"
#include "model/wire.h"

/* Paths are only made absolute, so any folder will do. */
static const char FOLDER[] = "/";

static void note_ignored(void *settings, const char *notice)
{
    struct slurm_job_options *options = settings;
    slurm_add_notice(options, "%s: %s", options->line, notice);
}

static enum err_code build_slurm(struct job_command *command, const struct buf *script,
                                 const char *label, struct slurm_request *request, struct err *err)
{
    static char *words[] = {"sbatch", NULL};
    size_t start = 0;
    TRY(job_command_begin(command, SLURM_SBATCH, 1, words, err));
    command->table.on_ignored = note_ignored;
    TRY(slurm_read_directives(script, label, &command->table, &command->options, err));
    const struct slurm_setting *wrap = &command->options.settings[SLURM_OPT_WRAP];
    if (wrap->layer)
        return err_set(err, ERR_INVALID, "%s: --wrap cannot be a directive", wrap->origin);
    TRY(slurm_share_options(&command->options, err));
    TRY(slurm_build_components(request, err));
    return slurm_check_script(script, label, &start, err);
}

static enum err_code read_slurm(const struct buf *script, const char *label,
                                struct notices *notices, JobRequest **request, struct err *err)
{
    struct job_command command = {0};
    struct slurm_request built = {&command.options, clock_wall_ms(), FOLDER};
    enum err_code code = build_slurm(&command, script, label, &built, err);
    for (size_t i = 0; i < command.options.notice_count; i++)
        notices_add(notices, "%s", command.options.notices[i]);
    if (!code)
        *request = wire_copy(notices->arena, built.submit->request);
    arena_free(&command.arena);
    return code;
}

static enum err_code read_pbs(const struct buf *script, const char *label, struct notices *notices,
                              JobRequest **request, struct err *err)
{
    struct pbs_options options = {*notices};
    struct pbs_request built = {&options, clock_wall_ms(), FOLDER};
    bool failed =
        pbs_read_directives(&options, script, label, NULL, err) || pbs_build_request(&built, err);
    *notices = options.notices;
    *request = failed ? NULL : built.submit->request;
    return failed ? err->code : ERR_NONE;
}

static enum err_code read_sge(const struct buf *script, const char *label, struct notices *notices,
                              JobRequest **request, struct err *err)
{
    struct sge_options options;
    Submit *submit = NULL;
    sge_options_begin(&options, SGE_QSUB, clock_wall_ms(), notices->arena);
    bool failed = sge_read_directives(&options, script, label, SGE_PREFIX, err) ||
                  sge_build_submit(&options, FOLDER, basename(label), &submit, err);
    *notices = options.reading.notices;
    *request = failed ? NULL : submit->request;
    return failed ? err->code : ERR_NONE;
}

const struct script_dialect script_dialects[SCRIPT_KINDS] = {
    [SCRIPT_SLURM] = {"slurm", "Slurm", "#SBATCH", read_slurm},
    [SCRIPT_PBS] = {"pbs", "PBS", PBS_PREFIX, read_pbs},
    [SCRIPT_SGE] = {"sge", "Grid Engine", SGE_PREFIX, read_sge},
};

/* One whose lines are all misplaced is still of that dialect, and is told so in its terms. */
enum script_kind script_kind_of(const struct buf *script)
{
    for (int anywhere = false; anywhere <= true; anywhere++)
        for (enum script_kind kind = 0; kind < SCRIPT_KINDS; kind++)
            if (directives_find(script, script_dialects[kind].prefix, anywhere))
                return kind;
    return SCRIPT_SLURM;
}

enum err_code script_load(const char *path, struct buf *script, struct err *err)
{
    if (strcmp(path, "-") == 0)
        TRY(io_read_all(STDIN_FILENO, "the script", LIMIT_SCRIPT_BYTES, script, err));
    else
        TRY(io_read_file(path, LIMIT_SCRIPT_BYTES, script, err));
    return script_clean(script, err) ? err_prefix(err, "%s", path) : ERR_NONE;
}
