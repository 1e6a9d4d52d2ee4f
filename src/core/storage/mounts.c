#include "core/storage/mounts.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/pathname.h"
#include "core/listing/change_feed.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "model/wire.h"
#include "sched/demand/reach.h"

enum {
    MOST_TROUBLES = 16 /* listed of one file system; the rest go without their details */
};

struct sighting {
    MountState state;
    char *detail; /* NULL while it is mounted or unchecked */
    int64_t since_ms;
};

struct mount {
    struct sighting *by_node;
    char *real_path; /* NULL if it is the declared one */
    bool rehearsed;
    bool is_stand_in;
};

struct mounts {
    const struct site *site;
    struct mount of[];
};

struct mounts *mounts_new(const struct site *site)
{
    struct mounts *mounts =
        xcalloc(1, sizeof *mounts + site->filesystem_count * sizeof *mounts->of);
    mounts->site = site;
    for (size_t i = 0; i < site->filesystem_count; i++)
        mounts->of[i].by_node = xcalloc(site->node_count, sizeof(struct sighting));
    return mounts;
}

void mounts_free(struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->site->filesystem_count; i++) {
        for (size_t n = 0; n < mounts->site->node_count; n++)
            free(mounts->of[i].by_node[n].detail);
        free(mounts->of[i].by_node);
        free(mounts->of[i].real_path);
    }
    free(mounts);
}

static MountCheck *check_of(const FileSystem *filesystem, struct arena *arena)
{
    MountCheck *check = wire_new(arena, &mount_check__descriptor);
    check->name = filesystem->name;
    check->path = filesystem->path;
    check->mount_point = filesystem->mount_point;
    check->is_shared = filesystem_is_shared(filesystem->type);
    check->has_folders = *filesystem->user_folders || *filesystem->group_folders;
    check->period_s = filesystem->check_period_s;
    check->timeout_s = filesystem->check_timeout_s;
    return check;
}

void mounts_fill_welcome(const struct core *core, const struct bitmap *nodes, Welcome *welcome,
                         struct arena *arena)
{
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        if (bitmap_overlaps(core->site->filesystems[i].nodes, nodes))
            ARENA_PUSH(arena, welcome->mounts, welcome->n_mounts,
                       check_of(core->site->filesystems[i].record, arena));
}

static void set_state(struct core *core, size_t filesystem, size_t node, MountState state,
                      const char *detail)
{
    struct sighting *sighting = &core->mounts->of[filesystem].by_node[node];
    free(sighting->detail);
    *sighting = (struct sighting){state, detail ? xstrdup(detail) : NULL,
                                  sighting->state == state ? sighting->since_ms : core->now_ms};
    change_feed_note(core, CHANGE_FEED_NODE, node);
    queue_set_mounted(core->queue, node, filesystem, state == MOUNT_STATE__MOUNTED);
}

void mounts_greeted(struct core *core, const struct bitmap *nodes, const Hello *hello)
{
    MountState state = hello->checks_mounts ? MOUNT_STATE__MOUNT_UNCHECKED : MOUNT_STATE__MOUNTED;
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        BITMAP_FOR_EACH (node, nodes)
            if (bitmap_has(core->site->filesystems[i].nodes, node))
                set_state(core, i, node, state, NULL);
}

static void note_place(struct mount *mount, const FileSystem *filesystem, const MountReport *report,
                       struct arena *arena)
{
    const char *real_path = pathname_tidy(arena, "/", node_tame_text(report->real_path, arena));
    bool differs = real_path[1] && strcmp(real_path, filesystem->path) != 0;
    free(mount->real_path);
    mount->real_path = differs ? xstrdup(real_path) : NULL;
    mount->rehearsed = report->rehearsed;
    mount->is_stand_in = differs && report->is_stand_in;
}

void mounts_reported(struct core *core, peer_id agent, const MountReport *report)
{
    size_t position = site_find_filesystem(core->site, report->name);
    if (position == SITE_NOT_FOUND || (unsigned)report->state > MOUNT_STATE__MOUNT_HUNG)
        return;
    const struct site_filesystem *filesystem = &core->site->filesystems[position];
    AUTO_FREE struct bitmap *nodes = nodes_of_agent(core, agent);
    bool is_lone = bitmap_count(nodes) == 1 && core->site->node_count > 1;
    bitmap_keep(nodes, filesystem->nodes);
    if (bitmap_is_empty(nodes) || strcmp(report->path, filesystem->record->path) != 0)
        return;

    AUTO_ARENA struct arena arena = {0};
    size_t first = bitmap_next(nodes, 0);
    bool is_mounted = report->state == MOUNT_STATE__MOUNTED;
    const char *detail = is_mounted ? NULL : node_tame_text(report->detail, &arena);
    if (detail || core->mounts->of[position].by_node[first].detail)
        core_log(core, detail ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, 0,
                 "file system %s is %s on %s%s%s", report->name, mount_state_name(report->state),
                 core->site->nodes[first].name, detail ? ": " : "", detail ? detail : "");
    /* No one node of many has a say in where the others' jobs write. */
    if (is_mounted && !(is_lone && (report->rehearsed || report->is_stand_in)))
        note_place(&core->mounts->of[position], filesystem->record, report, &arena);
    BITMAP_FOR_EACH (node, nodes)
        set_state(core, position, node, report->state, detail);
}

uint32_t mounts_count_unchecked(const struct core *core)
{
    uint32_t count = 0;
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        for (size_t n = 0; n < core->site->node_count; n++)
            count += core->nodes[n].agent &&
                     core->mounts->of[i].by_node[n].state == MOUNT_STATE__MOUNT_UNCHECKED;
    return count;
}

bool mounts_are_there(const struct core *core, filesystem_set needs, size_t node)
{
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        if (needs & FILESYSTEM_BIT(i) &&
            core->mounts->of[i].by_node[node].state != MOUNT_STATE__MOUNTED)
            return false;
    return true;
}

bool mounts_is_stand_in(const struct core *core, size_t filesystem)
{
    return core->mounts->of[filesystem].is_stand_in;
}

const char *mounts_real_path(const struct core *core, size_t filesystem)
{
    return core->mounts->of[filesystem].real_path;
}

struct alike {
    MountState state;
    char *detail;
    char **nodes;
    size_t count;
};

size_t mounts_list_troubles(const struct core *core, size_t filesystem, const struct bitmap *nodes,
                            struct arena *arena, MountTrouble ***troubles)
{
    struct alike *groups = NULL;
    size_t count = 0;
    BITMAP_FOR_EACH (node, nodes) {
        const struct sighting *sighting = &core->mounts->of[filesystem].by_node[node];
        if (sighting->state == MOUNT_STATE__MOUNTED || !core->nodes[node].agent)
            continue;
        struct alike own = {sighting->state, sighting->detail ? sighting->detail : ""};
        size_t at = 0;
        while (at < count && (groups[at].state != own.state ||
                              (at < MOST_TROUBLES && strcmp(groups[at].detail, own.detail) != 0)))
            at++;
        if (at >= MOST_TROUBLES)
            own.detail = "";
        if (at == count)
            ARENA_PUSH(arena, groups, count, own);
        ARENA_PUSH(arena, groups[at].nodes, groups[at].count, (char *)core->site->nodes[node].name);
    }
    *troubles = arena_alloc(arena, count * sizeof(MountTrouble *));
    for (size_t i = 0; i < count; i++) {
        MountTrouble *trouble = (*troubles)[i] = wire_new(arena, &mount_trouble__descriptor);
        trouble->nodes = hostlist_text(arena, groups[i].nodes, groups[i].count);
        trouble->state = groups[i].state;
        trouble->detail = groups[i].detail;
    }
    return count;
}

void mounts_describe_node(const struct core *core, size_t node, NodeInfo *info, struct arena *arena)
{
    for (size_t i = 0; i < core->site->filesystem_count; i++) {
        const struct site_filesystem *filesystem = &core->site->filesystems[i];
        const struct sighting *sighting = &core->mounts->of[i].by_node[node];
        if (bitmap_has(filesystem->nodes, node))
            ARENA_PUSH(arena, info->filesystems, info->n_filesystems, filesystem->record->name);
        if (!sighting->detail || !core->nodes[node].agent)
            continue;
        info->lacks_mount = true;
        fitness_add_reason(info->status,
                           arena_printf(arena, "%s is %s (%s)", filesystem->record->name,
                                        mount_state_name(sighting->state), sighting->detail),
                           sighting->since_ms, arena);
    }
}

/* From the file system's root. Empty if it has no such folders, or the name cannot be one. */
static char *folder_below(const FileSystem *filesystem, const char *folders, const char *name,
                          struct arena *arena)
{
    if (!*folders || !*name || *name == '.' || strchr(name, '/'))
        return "";
    return arena_printf(arena, "%s/%s", pathname_below(folders, filesystem->path), name) + 1;
}

static JobStorage *storage_of(const struct core *core, size_t position, const Owner *owner,
                              struct arena *arena)
{
    const FileSystem *filesystem = core->site->filesystems[position].record;
    const struct mount *mount = &core->mounts->of[position];
    JobStorage *storage = wire_new(arena, &job_storage__descriptor);
    storage->check = check_of(filesystem, arena);
    if (mount->is_stand_in)
        storage->check->path = mount->real_path;
    if (mount->rehearsed) {
        storage->check->mount_point = "";
        storage->check->is_shared = false;
    }
    storage->user_folder =
        folder_below(filesystem, filesystem->user_folders, owner->user_name, arena);
    storage->group_folder =
        folder_below(filesystem, filesystem->group_folders, owner->group_name, arena);
    return storage;
}

static char *folder_in(const JobStorage *storage, struct arena *arena)
{
    return pathname_tidy(arena, storage->check->path,
                         *storage->user_folder ? storage->user_folder : storage->group_folder);
}

char *mounts_folder_of(const struct core *core, size_t filesystem, const Owner *owner,
                       struct arena *arena)
{
    return folder_in(storage_of(core, filesystem, owner, arena), arena);
}

/* HOME is the user database's to say. */
static char *variable_of(const FileSystem *filesystem, const JobStorage *storage,
                         struct arena *arena)
{
    if (!*filesystem->variable || strcmp(filesystem->variable, "HOME") == 0)
        return "";
    return arena_printf(arena, "%s=%s", filesystem->variable, folder_in(storage, arena));
}

void mounts_fill_launch(const struct core *core, Launch *launch, struct arena *arena)
{
    const struct site *site = core->site;
    const Job *job = launch->job;
    if (site->filesystem_count == 0)
        return;
    size_t node = site_find_node(site, job->placement->shares[launch->position]->node);
    filesystem_set needed = 0;
    struct err unknown; /* the site has dropped one since the job started; the others stand */
    UNUSED enum err_code code = reach_find_needed(site, job->request->resources, &needed, &unknown);
    for (size_t i = 0; node != SITE_NOT_FOUND && i < site->filesystem_count; i++) {
        if (!bitmap_has(site->filesystems[i].nodes, node))
            continue;
        JobStorage *storage = storage_of(core, i, job->owner, arena);
        storage->variable = variable_of(site->filesystems[i].record, storage, arena);
        storage->needed = (needed & FILESYSTEM_BIT(i)) != 0;
        storage->is_mounted = core->mounts->of[i].by_node[node].state == MOUNT_STATE__MOUNTED;
        ARENA_PUSH(arena, launch->storage, launch->n_storage, storage);
    }
}

void mounts_list_variables(const struct core *core, const Owner *owner, Submitted *submitted,
                           struct arena *arena)
{
    for (size_t i = 0; i < core->site->filesystem_count; i++) {
        char *variable = variable_of(core->site->filesystems[i].record,
                                     storage_of(core, i, owner, arena), arena);
        if (*variable)
            ARENA_PUSH(arena, submitted->variables, submitted->n_variables, variable);
    }
}
