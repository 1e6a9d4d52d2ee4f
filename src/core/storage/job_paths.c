#include "core/storage/job_paths.h"

#include <limits.h>
#include <string.h>

#include "base/pathname.h"
#include "core/storage/mounts.h"
#include "model/wire.h"

enum {
    MOST_SENT_PATHS = 4 * FOOTPRINT_MOST_NAMED,
    MOST_ENTERED = 2,
};

static const struct whereabouts nowhere = {SITE_NOT_FOUND, ""};

struct match {
    size_t filesystem;
    const char *rest; /* NULL until there is one */
};

static void try_root(struct match *best, size_t filesystem, const char *root, const char *path)
{
    const char *rest = root ? pathname_below(path, root) : NULL;
    if (rest && (!best->rest || strlen(rest) < strlen(best->rest)))
        *best = (struct match){filesystem, rest};
}

struct whereabouts job_paths_locate(const struct core *core, const char *path, struct arena *arena)
{
    const struct site *site = core->site;
    if (*path != '/')
        return nowhere;
    path = pathname_tidy(arena, "/", path);
    struct match best = {0};
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const FileSystem *filesystem = site->filesystems[i].record;
        try_root(&best, i, filesystem->path, path);
        for (size_t k = 0; k < filesystem->n_other_paths; k++)
            try_root(&best, i, filesystem->other_paths[k], path);
    }
    for (size_t i = 0; i < site->filesystem_count; i++)
        try_root(&best, i, mounts_real_path(core, i), path);
    if (!best.rest)
        return nowhere;
    return (struct whereabouts){
        best.filesystem,
        arena_printf(arena, "%s%s", site->filesystems[best.filesystem].record->path, best.rest)};
}

static struct own_path locate_traced(const struct core *core, const OwnPath *traced,
                                     struct arena *arena)
{
    struct own_path own = {job_paths_locate(core, traced->path, arena)};
    own.real = *traced->real_path ? job_paths_locate(core, traced->real_path, arena) : own.written;
    own.written.is_prefix = own.real.is_prefix = traced->is_prefix;
    return own;
}

/* Of one that no command traced, only a full path can be judged, up to its first symbol. */
struct own_path job_paths_locate_own(const struct core *core, const Batch *batch, OwnPath__Use use,
                                     struct arena *arena)
{
    for (size_t i = 0; batch->footprint && i < batch->footprint->n_own; i++)
        if (batch->footprint->own[i]->use == use)
            return locate_traced(core, batch->footprint->own[i], arena);
    const char *const typed[] = {batch->work_folder, batch->input, batch->output, batch->error};
    size_t known = strcspn(typed[use], use == OWN_PATH__USE__WORK_FOLDER ? "" : "%$^");
    OwnPath written = OWN_PATH__INIT;
    written.path = arena_strndup(arena, typed[use], known);
    written.is_prefix = typed[use][known] && known > 0 && typed[use][known - 1] != '/';
    return locate_traced(core, &written, arena);
}

/* A full path, or one that starts with a file system's variable. */
static struct whereabouts locate_named(const struct core *core, const char *path,
                                       const Owner *owner, struct arena *arena)
{
    size_t length = strcspn(path, "/");
    for (size_t i = 0; *path == '$' && length > 1 && i < core->site->filesystem_count; i++) {
        const char *variable = core->site->filesystems[i].record->variable;
        if (strlen(variable) == length - 1 && strncmp(variable, path + 1, length - 1) == 0)
            return job_paths_locate(
                core,
                arena_printf(arena, "%s%s", mounts_folder_of(core, i, owner, arena), path + length),
                arena);
    }
    return job_paths_locate(core, path, arena);
}

/* The command only guesses the folder of a job that starts at home. */
static void keep_own(const struct core *core, Footprint *kept, OwnPath *const *paths, size_t count,
                     const Batch *batch, struct arena *arena)
{
    for (size_t i = 0; i < LESSER(count, FOOTPRINT_USES); i++) {
        OwnPath *traced = paths[i];
        bool adds_nothing = traced->use == OWN_PATH__USE__WORK_FOLDER &&
                            (!*traced->real_path || strcmp(traced->path, batch->work_folder) != 0);
        if (adds_nothing || strlen(traced->path) >= PATH_MAX ||
            strlen(traced->real_path) >= PATH_MAX)
            continue;
        struct own_path own = locate_traced(core, traced, arena);
        if (own.real.filesystem != SITE_NOT_FOUND || own.written.filesystem != SITE_NOT_FOUND)
            ARENA_PUSH(arena, kept->own, kept->n_own, traced);
    }
}

static Footprint *unless_empty(Footprint *kept)
{
    return footprint__get_packed_size(kept) > 0 ? kept : NULL;
}

enum err_code job_paths_keep(const struct core *core, const Footprint *sent, const Owner *owner,
                             Batch *batch, struct arena *arena, struct err *err)
{
    batch->footprint = NULL;
    if (!sent || core->site->filesystem_count == 0)
        return ERR_NONE;
    if (sent->n_named > MOST_SENT_PATHS || sent->n_entered > MOST_ENTERED)
        return err_set(err, ERR_TOO_BIG, "a job may come with at most %d paths", MOST_SENT_PATHS);
    Footprint *kept = wire_new(arena, &footprint__descriptor);
    keep_own(core, kept, sent->own, sent->n_own, batch, arena);
    struct path_set named = {0};
    for (size_t i = 0; i < sent->n_named; i++) {
        struct whereabouts found = locate_named(core, sent->named[i]->path, owner, arena);
        if (found.filesystem != SITE_NOT_FOUND)
            path_set_add(&named, found.path, sent->named[i]->is_prefix, arena);
    }
    path_set_list(&named, kept, arena);
    kept->changes_folder = sent->changes_folder;
    for (size_t i = 0; i < sent->n_entered && kept->n_entered == 0; i++) {
        struct whereabouts found = locate_named(core, sent->entered[i], owner, arena);
        if (found.filesystem != SITE_NOT_FOUND)
            ARENA_PUSH(
                arena, kept->entered, kept->n_entered,
                arena_strndup(arena, found.path, strnlen(found.path, FOOTPRINT_LONGEST_PATH)));
    }
    batch->footprint = unless_empty(kept);
    return ERR_NONE;
}

static int compare_to_id(const void *id, const void *item)
{
    return COMPARE(*(const uint64_t *)id, (*(OwnPaths *const *)item)->job_id);
}

static const OwnPaths *find_traced(const ActOnJobs *act, uint64_t id)
{
    OwnPaths **found = act->n_own_paths ? bsearch(&id, act->own_paths, act->n_own_paths,
                                                  sizeof(OwnPaths *), compare_to_id)
                                        : NULL;
    return found ? *found : NULL;
}

void job_paths_follow_edits(const struct core *core, const ActOnJobs *act, const Job *record,
                            Batch *batch, struct arena *arena)
{
    if (core->site->filesystem_count == 0 || !footprint_apply_edits(&(Batch)BATCH__INIT, act))
        return;
    Footprint *kept = batch->footprint ? batch->footprint : wire_new(arena, &footprint__descriptor);
    kept->own = NULL;
    kept->n_own = 0;
    const OwnPaths *traced = find_traced(act, record->id);
    if (!traced && record->array)
        traced = find_traced(act, record->array->id);
    if (traced)
        keep_own(core, kept, traced->paths, traced->n_paths, batch, arena);
    batch->footprint = unless_empty(kept);
}
