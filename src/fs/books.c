#include "fs/books.h"

#include <fcntl.h>
#include <grp.h>
#include <mntent.h>
#include <pwd.h>
#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/pathname.h"
#include "fs/ask.h"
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

enum err_code books_open(const FileSystem *filesystem, struct books *books, struct err *err)
{
    books->filesystem = filesystem;
    books->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    books->uncounted = g_hash_table_new(NULL, NULL);
    books->native.cache = g_hash_table_new_full(g_str_hash, g_str_equal, free, free);
    const char *cluster = NULL;
    TRY(ask_cluster_name(&books->arena, &cluster, err));
    TRY(ask_space(filesystem->name, true, &books->arena, &books->before, err));
    TRY(root_open_checked(filesystem, cluster, &books->root, err));
    books->began_ms = clock_wall_ms();
    books->native.root = &books->root;
    books->native.device = find_device(books->root.path, &books->arena);
    books->driver = (size_t)filesystem->type < COUNT_OF(drivers) ? drivers[filesystem->type] : NULL;
    return ERR_NONE;
}

void books_close(struct books *books)
{
    root_close(&books->root);
    g_hash_table_destroy(books->by_key);
    g_hash_table_destroy(books->uncounted);
    g_hash_table_destroy(books->native.cache);
    g_clear_pointer(&books->held_by_group, g_hash_table_destroy);
    g_clear_pointer(&books->by_primary_group, g_hash_table_destroy);
    usage_free(&books->whole);
    usage_free(&books->gates);
    arena_free(&books->arena);
}

Space *books_add(struct books *books, const Space *space)
{
    AUTO_FREE char *key = quota_key(space);
    Space *added = g_hash_table_lookup(books->by_key, key);
    if (added)
        return added;
    added = wire_copy(&books->arena, space);
    added->at_ms = books->began_ms;
    added->grace_end_ms = 0;
    g_hash_table_insert(books->by_key, g_steal_pointer(&key), added);
    g_hash_table_add(books->uncounted, added);
    ARENA_PUSH(&books->arena, books->report.spaces, books->report.n_spaces, added);
    return added;
}

Space *books_add_id(struct books *books, QuotaRule__Subject subject, uint32_t id)
{
    Space space = SPACE__INIT;
    space.filesystem = books->filesystem->name;
    space.subject = subject;
    space.id = id;
    Space *added = books_add(books, &space);
    if (*added->name)
        return added;
    const struct group *group = subject == QUOTA_RULE__SUBJECT__GROUP ? getgrgid(id) : NULL;
    added->name = subject == QUOTA_RULE__SUBJECT__USER
                      ? arena_strdup(&books->arena, people_user_name(id))
                  : group ? arena_strdup(&books->arena, group->gr_name)
                          : arena_printf(&books->arena, "%u", id);
    return added;
}

static Space *add_name(struct books *books, QuotaRule__Subject subject, const char *name,
                       struct err *err)
{
    uint32_t id = 0;
    if ((subject == QUOTA_RULE__SUBJECT__USER ? people_parse_user : people_parse_group)(name, &id,
                                                                                        err))
        return NULL;
    return books_add_id(books, subject, id);
}

static void add_project(struct books *books, const QuotaRule *rule)
{
    Space space = SPACE__INIT;
    space.filesystem = books->filesystem->name;
    space.subject = rule->subject;
    space.name = rule->name;
    space.id = rule->project_id;
    space.path = rule->path;
    bool is_steady = false;
    const char *folder = books_folder_of(books, &space, &is_steady);
    struct facts facts;
    if (!folder || !facts_read(AT_FDCWD, folder, &facts)) {
        say_warning("project %s has no folder %s", rule->name, rule->path);
        return;
    }
    space.folder_uid = facts.uid;
    space.folder_gid = facts.gid;
    books_add(books, &space);
}

const char *books_folders(const struct books *books, QuotaRule__Subject subject)
{
    const FileSystem *filesystem = books->filesystem;
    if (subject == QUOTA_RULE__SUBJECT__PROJECT)
        return "";
    return subject == QUOTA_RULE__SUBJECT__USER ? filesystem->user_folders
                                                : filesystem->group_folders;
}

void books_add_known(struct books *books, QuotaRule__Subject subject)
{
    const FileSystem *filesystem = books->filesystem;
    struct err err;
    for (size_t i = 0; i < filesystem->n_quotas; i++) {
        const QuotaRule *rule = filesystem->quotas[i];
        if (rule->subject != subject || !*rule->name)
            continue;
        if (subject == QUOTA_RULE__SUBJECT__PROJECT) {
            add_project(books, rule);
            continue;
        }
        Space *space = add_name(books, subject, rule->name, &err);
        if (space)
            space->name = rule->name; /* which may be a number, or a second name */
        else
            say_warning("a quota is not applied: %s", err.message);
    }
    const char *parent = books_folders(books, subject);
    AUTO_CLOSE int fd = *parent ? open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    AUTO_STRLIST struct strlist names = {0};
    if (fd >= 0 && facts_list(fd, SIZE_MAX, &names))
        for (size_t i = 0; i < names.count; i++)
            if (names.items[i][strspn(names.items[i], "0123456789")])
                add_name(books, subject, names.items[i], &err);
}

const char *books_folder_of(struct books *books, const Space *space, bool *is_steady)
{
    const char *parent = books_folders(books, space->subject);
    const char *declared =
        *parent ? pathname_tidy(&books->arena, parent, space->name) : space->path;
    const char *below = *declared ? pathname_below(declared, books->filesystem->path) : NULL;
    struct facts facts;
    AUTO_CLOSE int folder = facts_open_beneath(books->root.fd, "");
    if (!below || folder < 0 || !facts_read(folder, "", &facts))
        return NULL;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, below, "/");
    *is_steady = true;
    for (size_t i = 0; i < names.count; i++) {
        *is_steady &= facts.uid == books->root.keeper && !(facts.mode & (S_IWGRP | S_IWOTH));
        AUTO_CLOSE int above = io_take(&folder);
        folder = facts_open_folder(above, names.items[i], &facts);
        if (folder < 0)
            return NULL;
    }
    return arena_printf(&books->arena, "%s%s", books->root.path, below);
}

static void add_person(struct books *books, Space *space, const char *name)
{
    if (space->n_people < MOST_PEOPLE_TOLD && strcmp(name, "root") != 0 &&
        !strings_contain(space->people, space->n_people, name))
        ARENA_PUSH(&books->arena, space->people, space->n_people,
                   arena_strdup(&books->arena, name));
}

struct primary_members {
    char **names;
    size_t count;
};

static void add_to_primary_group(struct books *books, const struct passwd *user)
{
    void *gid = GUINT_TO_POINTER(user->pw_gid);
    struct primary_members *members = g_hash_table_lookup(books->by_primary_group, gid);
    if (!members) {
        members = arena_alloc(&books->arena, sizeof *members);
        g_hash_table_insert(books->by_primary_group, gid, members);
    }
    ARENA_PUSH(&books->arena, members->names, members->count,
               arena_strdup(&books->arena, user->pw_name));
}

/* A group does not list those whose primary group it is; they are found among the users who were
 * counted. NULL if there is none. */
static const struct primary_members *find_primary_members(struct books *books, uint32_t gid)
{
    if (!books->by_primary_group) {
        books->by_primary_group = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < books->report.n_spaces; i++) {
            const Space *space = books->report.spaces[i];
            const struct passwd *user =
                space->subject == QUOTA_RULE__SUBJECT__USER ? getpwuid(space->id) : NULL;
            if (user)
                add_to_primary_group(books, user);
        }
    }
    return g_hash_table_lookup(books->by_primary_group, GUINT_TO_POINTER(gid));
}

static void add_people(struct books *books, Space *space)
{
    bool is_project = space->subject == QUOTA_RULE__SUBJECT__PROJECT;
    if (space->subject != QUOTA_RULE__SUBJECT__GROUP)
        add_person(books, space, people_user_name(is_project ? space->folder_uid : space->id));
    if (space->subject == QUOTA_RULE__SUBJECT__USER)
        return;
    uint32_t gid = is_project ? space->folder_gid : space->id;
    const struct group *group = getgrgid(gid);
    for (size_t i = 0; group && group->gr_mem[i]; i++)
        add_person(books, space, group->gr_mem[i]);
    const struct primary_members *members = find_primary_members(books, gid);
    for (size_t i = 0; members && i < members->count; i++)
        add_person(books, space, members->names[i]);
}

enum err_code books_send(struct books *books, struct err *err)
{
    for (size_t next = 0; next < books->report.n_spaces;) {
        AUTO_ARENA struct arena arena = {0};
        SpaceList piece = SPACE_LIST__INIT;
        for (; next < books->report.n_spaces && piece.n_spaces < SPACES_A_CALL; next++) {
            Space *space = books->report.spaces[next];
            if (g_hash_table_contains(books->uncounted, space))
                continue;
            if (quota_standing(space, quota_find_rule(books->filesystem, space), books->began_ms))
                add_people(books, space);
            ARENA_PUSH(&arena, piece.spaces, piece.n_spaces, space);
        }
        TRY(client_ask(CALL__BODY_RECORD_SPACE, &piece, &arena, NULL, err));
    }
    return ERR_NONE;
}
