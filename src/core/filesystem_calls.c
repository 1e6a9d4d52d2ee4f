#include "core/filesystem_calls.h"

#include "base/pathname.h"
#include "core/permission.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    JOBS_A_PIECE = 4096,
    BYTES_A_PIECE = 4 << 20,
};

static void hide_secrets(FileSystem *view, struct arena *arena)
{
    if (view->purge) {
        view->purge = arena_copy(arena, view->purge, sizeof *view->purge);
        view->purge->n_exemptions = 0;
    }
    if (view->backup) {
        view->backup = arena_copy(arena, view->backup, sizeof *view->backup);
        view->backup->repository = view->backup->password_file = "";
    }
}

FileSystemList *filesystems_list(const struct core *core, const struct caller *caller,
                                 struct arena *arena)
{
    FileSystemList *list = wire_new(arena, &file_system_list__descriptor);
    for (size_t i = 0; i < core->site->filesystem_count; i++) {
        FileSystem *view = arena_copy(arena, core->site->filesystems[i].record, sizeof *view);
        if (!permission_allows(caller, OPERATION_MANAGE_STORAGE, NULL))
            hide_secrets(view, arena);
        ARENA_PUSH(arena, list->filesystems, list->n_filesystems, view);
    }
    return list;
}

static void add_path(PathsInUse *list, const Job *job, char *path, bool is_prefix,
                     struct arena *arena)
{
    PathInUse *use = wire_new(arena, &path_in_use__descriptor);
    use->path = path;
    use->is_prefix = is_prefix;
    use->job_id = job->id;
    use->state = job->state;
    use->submit_ms = job->submit_ms;
    use->uid = job->owner->uid;
    ARENA_PUSH(arena, list->paths, list->n_paths, use);
}

static void add_paths_of(PathsInUse *list, const Job *job, const FileSystem *filesystem,
                         struct arena *arena)
{
    char *folder = pathname_tidy(arena, "/", job->request->batch->work_folder);
    if (pathname_below(folder, filesystem->path))
        add_path(list, job, folder, false, arena);
}

enum err_code filesystems_list_paths(const struct core *core, const ListPathsInUse *asked,
                                     struct arena *arena, PathsInUse **list, struct err *err)
{
    size_t position = site_find_filesystem(core->site, asked->filesystem);
    if (position == SITE_NOT_FOUND)
        return err_set(err, ERR_INVALID, "there is no file system '%.64s'", asked->filesystem);
    *list = wire_new(arena, &paths_in_use__descriptor);
    size_t seen = 0;
    for (GTreeNode *at = g_tree_lower_bound(core->jobs, GSIZE_TO_POINTER(asked->from_job_id)); at;
         at = g_tree_node_next(at)) {
        const Job *job = &((struct job *)g_tree_node_value(at))->record;
        if (seen++ == JOBS_A_PIECE || arena->used > BYTES_A_PIECE) {
            (*list)->next_job_id = job->id;
            break;
        }
        if (!job_state_is_final(job->state))
            add_paths_of(*list, job, core->site->filesystems[position].record, arena);
    }
    return ERR_NONE;
}
