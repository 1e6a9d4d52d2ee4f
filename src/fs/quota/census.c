#include "fs/quota/census.h"

#include <fcntl.h>
#include <grp.h>
#include <mntent.h>
#include <pwd.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/pathname.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "model/quota.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/people.h"

enum {
    SPACES_A_CALL = 2000,
    MOST_PEOPLE_TOLD = 500,
};

static const struct native_driver *const drivers[] = {
    [FILE_SYSTEM__TYPE__EXT4] = &kernel_driver,   [FILE_SYSTEM__TYPE__XFS] = &kernel_driver,
    [FILE_SYSTEM__TYPE__LUSTRE] = &lustre_driver, [FILE_SYSTEM__TYPE__GPFS] = &gpfs_driver,
    [FILE_SYSTEM__TYPE__WEKA] = &weka_driver,     [FILE_SYSTEM__TYPE__MOOSEFS] = &moosefs_driver,
};

static const char *find_device(const char *path, struct arena *arena)
{
    const char *device = "";
    size_t longest = 0;
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));) {
        if (strlen(entry->mnt_dir) < longest || !pathname_below(path, entry->mnt_dir))
            continue;
        longest = strlen(entry->mnt_dir);
        device = arena_strdup(arena, entry->mnt_fsname);
    }
    if (table)
        endmntent(table);
    return device;
}

enum err_code census_open(const FileSystem *filesystem, struct census *census, struct err *err)
{
    census->filesystem = filesystem;
    census->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    census->uncounted = g_hash_table_new(NULL, NULL);
    census->native.cache = g_hash_table_new_full(g_str_hash, g_str_equal, free, free);
    const char *cluster = NULL;
    TRY(cluster_get_name(&census->arena, &cluster, err));
    TRY(cluster_list_space(filesystem->name, true, &census->arena, &census->before, err));
    TRY(root_open_checked(filesystem, cluster, &census->root, err));
    census->began_ms = clock_wall_ms();
    census->native.root = &census->root;
    census->native.device = find_device(census->root.path, &census->arena);
    census->driver =
        (size_t)filesystem->type < COUNT_OF(drivers) ? drivers[filesystem->type] : NULL;
    return ERR_NONE;
}

void census_close(struct census *census)
{
    root_close(&census->root);
    g_hash_table_destroy(census->by_key);
    g_hash_table_destroy(census->uncounted);
    g_hash_table_destroy(census->native.cache);
    g_clear_pointer(&census->held_by_group, g_hash_table_destroy);
    g_clear_pointer(&census->by_primary_group, g_hash_table_destroy);
    usage_free(&census->whole);
    usage_free(&census->gates);
    arena_free(&census->arena);
}

Space *census_add(struct census *census, const Space *space)
{
    AUTO_FREE char *key = quota_key(space);
    Space *added = g_hash_table_lookup(census->by_key, key);
    if (added)
        return added;
    added = wire_copy(&census->arena, space);
    added->at_ms = census->began_ms;
    added->grace_end_ms = 0;
    g_hash_table_insert(census->by_key, g_steal_pointer(&key), added);
    g_hash_table_add(census->uncounted, added);
    ARENA_PUSH(&census->arena, census->report.spaces, census->report.n_spaces, added);
    return added;
}

Space *census_add_id(struct census *census, QuotaRule__Subject subject, uint32_t id)
{
    Space space = SPACE__INIT;
    space.filesystem = census->filesystem->name;
    space.subject = subject;
    space.id = id;
    Space *added = census_add(census, &space);
    if (*added->name)
        return added;
    const struct group *group = subject == QUOTA_RULE__SUBJECT__GROUP ? getgrgid(id) : NULL;
    added->name = subject == QUOTA_RULE__SUBJECT__USER
                      ? arena_strdup(&census->arena, people_user_name(id))
                  : group ? arena_strdup(&census->arena, group->gr_name)
                          : arena_printf(&census->arena, "%u", id);
    return added;
}

static Space *add_name(struct census *census, QuotaRule__Subject subject, const char *name,
                       struct err *err)
{
    uint32_t id = 0;
    if ((subject == QUOTA_RULE__SUBJECT__USER ? people_parse_user : people_parse_group)(name, &id,
                                                                                        err))
        return NULL;
    return census_add_id(census, subject, id);
}

static void add_project(struct census *census, const QuotaRule *rule)
{
    Space space = SPACE__INIT;
    space.filesystem = census->filesystem->name;
    space.subject = rule->subject;
    space.name = rule->name;
    space.id = rule->project_id;
    space.path = rule->path;
    bool is_steady = false;
    const char *folder = census_folder_of(census, &space, &is_steady);
    struct facts facts;
    if (!folder || !facts_read(AT_FDCWD, folder, &facts)) {
        say_warning("project %s has no folder %s", rule->name, rule->path);
        return;
    }
    space.folder_uid = facts.uid;
    space.folder_gid = facts.gid;
    census_add(census, &space);
}

const char *census_folders(const struct census *census, QuotaRule__Subject subject)
{
    const FileSystem *filesystem = census->filesystem;
    if (subject == QUOTA_RULE__SUBJECT__PROJECT)
        return "";
    return subject == QUOTA_RULE__SUBJECT__USER ? filesystem->user_folders
                                                : filesystem->group_folders;
}

void census_add_known(struct census *census, QuotaRule__Subject subject)
{
    const FileSystem *filesystem = census->filesystem;
    struct err err;
    for (size_t i = 0; i < filesystem->n_quotas; i++) {
        const QuotaRule *rule = filesystem->quotas[i];
        if (rule->subject != subject || !*rule->name)
            continue;
        if (subject == QUOTA_RULE__SUBJECT__PROJECT) {
            add_project(census, rule);
            continue;
        }
        Space *space = add_name(census, subject, rule->name, &err);
        if (space)
            space->name = rule->name; /* which may be a number, or a second name */
        else
            say_warning("a quota is not applied: %s", err.message);
    }
    const char *parent = census_folders(census, subject);
    AUTO_CLOSE int fd = *parent ? open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    AUTO_STRLIST struct strlist names = {0};
    if (fd >= 0 && facts_list(fd, SIZE_MAX, &names))
        for (size_t i = 0; i < names.count; i++)
            if (names.items[i][strspn(names.items[i], "0123456789")])
                add_name(census, subject, names.items[i], &err);
}

const char *census_folder_of(struct census *census, const Space *space, bool *is_steady)
{
    const char *parent = census_folders(census, space->subject);
    const char *declared =
        *parent ? pathname_tidy(&census->arena, parent, space->name) : space->path;
    const char *below = *declared ? pathname_below(declared, census->filesystem->path) : NULL;
    struct facts facts;
    AUTO_CLOSE int folder = facts_open_beneath(census->root.fd, "");
    if (!below || folder < 0 || !facts_read(folder, "", &facts))
        return NULL;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, below, "/");
    *is_steady = true;
    for (size_t i = 0; i < names.count; i++) {
        *is_steady &= facts.uid == census->root.keeper && !(facts.mode & (S_IWGRP | S_IWOTH));
        AUTO_CLOSE int above = io_take(&folder);
        folder = facts_open_folder(above, names.items[i], &facts);
        if (folder < 0)
            return NULL;
    }
    return arena_printf(&census->arena, "%s%s", census->root.path, below);
}

bool census_is_over(const struct census *census, const Space *space)
{
    return quota_standing(space, quota_find_rule(census->filesystem, space), census->began_ms) !=
           STANDING__WITHIN_QUOTA;
}

static void add_person(struct census *census, Space *space, const char *name)
{
    if (space->n_people < MOST_PEOPLE_TOLD && strcmp(name, "root") != 0 &&
        !strings_contain(space->people, space->n_people, name))
        ARENA_PUSH(&census->arena, space->people, space->n_people,
                   arena_strdup(&census->arena, name));
}

struct primary_members {
    char **names;
    size_t count;
};

static void add_to_primary_group(struct census *census, const struct passwd *user)
{
    void *gid = GUINT_TO_POINTER(user->pw_gid);
    struct primary_members *members = g_hash_table_lookup(census->by_primary_group, gid);
    if (!members) {
        members = arena_alloc(&census->arena, sizeof *members);
        g_hash_table_insert(census->by_primary_group, gid, members);
    }
    ARENA_PUSH(&census->arena, members->names, members->count,
               arena_strdup(&census->arena, user->pw_name));
}

/* A group does not list those whose primary group it is; they are found among the users who were
 * counted. NULL if there is none. */
static const struct primary_members *find_primary_members(struct census *census, uint32_t gid)
{
    if (!census->by_primary_group) {
        census->by_primary_group = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < census->report.n_spaces; i++) {
            const Space *space = census->report.spaces[i];
            const struct passwd *user =
                space->subject == QUOTA_RULE__SUBJECT__USER ? getpwuid(space->id) : NULL;
            if (user)
                add_to_primary_group(census, user);
        }
    }
    return g_hash_table_lookup(census->by_primary_group, GUINT_TO_POINTER(gid));
}

static void add_people(struct census *census, Space *space)
{
    bool is_project = space->subject == QUOTA_RULE__SUBJECT__PROJECT;
    if (space->subject != QUOTA_RULE__SUBJECT__GROUP)
        add_person(census, space, people_user_name(is_project ? space->folder_uid : space->id));
    if (space->subject == QUOTA_RULE__SUBJECT__USER)
        return;
    uint32_t gid = is_project ? space->folder_gid : space->id;
    const struct group *group = getgrgid(gid);
    for (size_t i = 0; group && group->gr_mem[i]; i++)
        add_person(census, space, group->gr_mem[i]);
    const struct primary_members *members = find_primary_members(census, gid);
    for (size_t i = 0; members && i < members->count; i++)
        add_person(census, space, members->names[i]);
}

enum err_code census_send(struct census *census, struct err *err)
{
    for (size_t next = 0; next < census->report.n_spaces;) {
        AUTO_ARENA struct arena arena = {0};
        SpaceList piece = SPACE_LIST__INIT;
        for (; next < census->report.n_spaces && piece.n_spaces < SPACES_A_CALL; next++) {
            Space *space = census->report.spaces[next];
            if (g_hash_table_contains(census->uncounted, space))
                continue;
            if (census_is_over(census, space))
                add_people(census, space);
            ARENA_PUSH(&arena, piece.spaces, piece.n_spaces, space);
        }
        TRY(client_ask(CALL__BODY_RECORD_SPACE, &piece, &arena, NULL, err));
    }
    return ERR_NONE;
}
