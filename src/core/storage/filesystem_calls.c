#include "core/storage/filesystem_calls.h"

#include <string.h>

#include "base/pathname.h"
#include "base/strlist.h"
#include "core/access/permission.h"
#include "core/jobs/jobs.h"
#include "core/storage/job_paths.h"
#include "core/storage/mounts.h"
#include "core/storage/run_rights.h"
#include "core/storage/staging.h"
#include "core/storage/staging_paths.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    JOBS_A_PIECE = 4096,
    BYTES_A_PIECE = 4 << 20,
};

static void hide_secrets(const struct core *core, const struct caller *caller, FileSystem *view,
                         struct arena *arena)
{
    if (view->purge && !run_rights_held(core, caller, view->name, ERRAND__KIND__PURGE)) {
        view->purge = arena_copy(arena, view->purge, sizeof *view->purge);
        view->purge->n_exemptions = 0;
    }
    if (view->backup && !run_rights_held(core, caller, view->name, ERRAND__KIND__BACKUP) &&
        !run_rights_held(core, caller, view->name, ERRAND__KIND__VERIFY)) {
        view->backup = arena_copy(arena, view->backup, sizeof *view->backup);
        view->backup->repository = view->backup->password_file = "";
    }
}

static void add_findings(const struct core *core, size_t position, FileSystem *view,
                         struct arena *arena)
{
    const struct site_filesystem *declared = &core->site->filesystems[position];
    view->n_troubles =
        mounts_list_troubles(core, position, declared->nodes, arena, &view->troubles);
    const char *real_path = mounts_real_path(core, position);
    if (mounts_is_stand_in(core, position))
        view->stand_in = (char *)real_path;
    if (!real_path || strings_contain(view->other_paths, view->n_other_paths, real_path))
        return;
    view->other_paths = NULL;
    view->n_other_paths = 0;
    for (size_t i = 0; i < declared->record->n_other_paths; i++)
        ARENA_PUSH(arena, view->other_paths, view->n_other_paths, declared->record->other_paths[i]);
    ARENA_PUSH(arena, view->other_paths, view->n_other_paths, (char *)real_path);
}

FileSystemList *filesystems_list(const struct core *core, const struct caller *caller,
                                 struct arena *arena)
{
    FileSystemList *list = wire_new(arena, &file_system_list__descriptor);
    for (size_t i = 0; i < core->site->filesystem_count; i++) {
        FileSystem *view = arena_copy(arena, core->site->filesystems[i].record, sizeof *view);
        if (!permission_allows(caller, OPERATION_MANAGE_STORAGE, NULL))
            hide_secrets(core, caller, view, arena);
        add_findings(core, i, view, arena);
        ARENA_PUSH(arena, list->filesystems, list->n_filesystems, view);
    }
    return list;
}

struct survey {
    const struct core *core;
    const FileSystem *filesystem;
    PathsInUse *list;
    struct arena *arena;
};

/* What is on a file system within this one is under its path too. */
static void add_path(const struct survey *survey, const Job *job, struct whereabouts found,
                     bool is_work_folder)
{
    PathsInUse *list = survey->list;
    if (found.filesystem == SITE_NOT_FOUND || !pathname_below(found.path, survey->filesystem->path))
        return;
    PathInUse *use = wire_new(survey->arena, &path_in_use__descriptor);
    use->path = arena_strdup(survey->arena, found.path);
    use->is_prefix = found.is_prefix && strcmp(found.path, survey->filesystem->path) != 0;
    use->is_work_folder = is_work_folder;
    use->job_id = job->id;
    use->state = job->state;
    use->submit_ms = job->submit_ms;
    use->uid = job->owner->uid;
    ARENA_PUSH(survey->arena, list->paths, list->n_paths, use);
}

static void add_paths_of(const struct survey *survey, const Job *job)
{
    AUTO_ARENA struct arena arena = {0};
    const Batch *batch = record_batch(survey->core, job, &arena);
    for (OwnPath__Use use = 0; use <= OWN_PATH__USE__ERROR; use++) {
        struct own_path own = job_paths_locate_own(survey->core, batch, use, &arena);
        add_path(survey, job, own.real, use == OWN_PATH__USE__WORK_FOLDER);
        if (strcmp(own.real.path, own.written.path) != 0)
            add_path(survey, job, own.written, use == OWN_PATH__USE__WORK_FOLDER);
    }
    struct whereabouts *staged = NULL;
    size_t count = staging_paths_list(survey->core, job->request->staging, false, &arena, &staged);
    for (size_t i = 0; i < count; i++)
        add_path(survey, job, staged[i], false);
    for (size_t i = 0; batch->footprint && i < batch->footprint->n_named; i++) {
        const NamedPath *named = batch->footprint->named[i];
        struct whereabouts found = job_paths_locate(survey->core, named->path, &arena);
        found.is_prefix = named->is_prefix;
        add_path(survey, job, found, false);
    }
}

enum err_code filesystems_list_paths(const struct core *core, const ListPathsInUse *asked,
                                     struct arena *arena, PathsInUse **list, struct err *err)
{
    size_t position = site_find_filesystem(core->site, asked->filesystem);
    if (position == SITE_NOT_FOUND)
        return err_set(err, ERR_INVALID, "there is no file system '%.64s'", asked->filesystem);
    *list = wire_new(arena, &paths_in_use__descriptor);
    struct survey survey = {core, core->site->filesystems[position].record, *list, arena};
    size_t seen = 0;
    struct job_cursor cursor = {&core->jobs, GREATER(asked->from_job_id, 1) - 1};
    for (const struct job *next = NULL; (next = job_cursor_next(&cursor));) {
        const Job *job = &next->record;
        if (seen++ == JOBS_A_PIECE || arena->used > BYTES_A_PIECE) {
            (*list)->next_job_id = job->id;
            break;
        }
        if (!job->request->errand &&
            (!job_state_is_final(job->state) || staging_keeps_data(core, job)))
            add_paths_of(&survey, job);
    }
    return ERR_NONE;
}
