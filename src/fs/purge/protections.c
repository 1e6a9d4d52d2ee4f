#include "fs/purge/protections.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pathname.h"
#include "fs/cluster.h"
#include "net/client.h"
#include "net/people.h"

struct protected_path {
    unsigned flags;
    GHashTable *children; /* by name; NULL if it has none, as is the next */
    GHashTable *prefixes; /* protections over every name that starts so */
};

struct protections {
    struct protected_path top;
    GHashTable *users; /* from an id to the flags over all its files, as is the next */
    GHashTable *groups;
    uint64_t job_at_top;
    GPtrArray *tables;
    struct arena arena;
};

struct builder {
    struct protections *protections;
    const FileSystem *filesystem;
    const struct root *root;
    GHashTable *links; /* the paths that have been seen to lead elsewhere under the top */
};

static struct protected_path *child_in(struct protections *protections, GHashTable **table,
                                       const char *name)
{
    if (!*table) {
        *table = g_hash_table_new(g_str_hash, g_str_equal);
        g_ptr_array_add(protections->tables, *table);
    }
    struct protected_path *child = g_hash_table_lookup(*table, name);
    if (!child) {
        child = arena_alloc(&protections->arena, sizeof *child);
        g_hash_table_insert(*table, arena_strdup(&protections->arena, name), child);
    }
    return child;
}

/* `below` is as pathname_below gives it. Returns whether this is news. */
static bool add_protected_path(struct protections *protections, const char *below, bool is_prefix,
                               unsigned flag)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, below, "/");
    struct protected_path *node = &protections->top;
    for (size_t i = 0; i < names.count; i++) {
        bool is_partial = is_prefix && i + 1 == names.count;
        node =
            child_in(protections, is_partial ? &node->prefixes : &node->children, names.items[i]);
    }
    bool is_news = !(node->flags & flag);
    node->flags |= flag;
    return is_news;
}

static char *resolve(const char *path, bool is_prefix)
{
    if (!is_prefix)
        return realpath(path, NULL);
    const char *start = basename(path);
    AUTO_FREE char *folder = xstrndup(path, (size_t)(start - path));
    AUTO_FREE char *real = realpath(folder, NULL);
    return real ? xasprintf("%s/%s", real, start) : NULL;
}

static unsigned flags_of_id(GHashTable *table, uint32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(id)));
}

static void protect_id(GHashTable *table, uint32_t id, unsigned flag)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(id),
                        GUINT_TO_POINTER(flags_of_id(table, id) | flag));
}

/* The top, or a folder that holds everyone's own. */
static bool is_shared_by_all(const FileSystem *filesystem, const char *below)
{
    const char *const folders[] = {filesystem->path, filesystem->user_folders,
                                   filesystem->group_folders};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *theirs = pathname_below(folders[i], filesystem->path);
        if (theirs && strcmp(theirs, below) == 0)
            return true;
    }
    return false;
}

struct claim {
    const char *path;
    unsigned flag;
    const PathInUse *use; /* NULL unless it is a job's */
};

/* On a busy site some job always names the top, as in $SCRATCH/$SLURM_JOB_ID. That stands for its
 * owner's files, or else nothing would ever be purged. Returns whether this is news. */
static bool grant(const struct builder *builder, const struct claim *claim, const char *below)
{
    struct protections *protections = builder->protections;
    const PathInUse *use = claim->use;
    bool is_prefix = use && use->is_prefix;
    if (!use || is_prefix || !is_shared_by_all(builder->filesystem, below))
        return add_protected_path(protections, below, is_prefix, claim->flag);
    if (use->uid != 0 && !use->is_work_folder) {
        protect_id(protections->users, use->uid, claim->flag);
        return false;
    }
    if (claim->flag == PROTECT_WHOLLY)
        protections->job_at_top = use->job_id;
    return add_protected_path(protections, below, false, claim->flag);
}

static const char *below_any_name(const FileSystem *filesystem, const char *path)
{
    const char *below = pathname_below(path, filesystem->path);
    for (size_t i = 0; !below && i < filesystem->n_other_paths; i++)
        below = pathname_below(path, filesystem->other_paths[i]);
    return below;
}

/* Both the path as it is written and where its links lead. A link's path can be old news while what
 * it grants this claimant is not, so those are resolved each time. */
static void protect_path(const struct builder *builder, struct claim claim)
{
    const char *below = below_any_name(builder->filesystem, claim.path);
    if (below && !grant(builder, &claim, below) &&
        !g_hash_table_contains(builder->links, claim.path))
        return;
    AUTO_FREE char *real = resolve(claim.path, claim.use && claim.use->is_prefix);
    const char *leads = real ? pathname_below(real, builder->root->path) : NULL;
    if (!leads || (below && strcmp(leads, below) == 0))
        return;
    g_hash_table_add(builder->links, g_strdup(claim.path));
    grant(builder, &claim, leads);
}

static enum err_code add_exemption(const struct builder *builder, const PurgeExemption *exemption,
                                   struct err *err)
{
    uint32_t id = 0;
    if (*exemption->path) {
        protect_path(builder, (struct claim){exemption->path, PROTECT_WHOLLY});
    } else if (*exemption->user) {
        TRY(people_parse_user(exemption->user, &id, err));
        protect_id(builder->protections->users, id, PROTECT_WHOLLY);
    } else {
        TRY(people_parse_group(exemption->group, &id, err));
        protect_id(builder->protections->groups, id, PROTECT_WHOLLY);
    }
    return ERR_NONE;
}

static enum err_code add_jobs(const struct builder *builder, struct err *err)
{
    ListPathsInUse question = LIST_PATHS_IN_USE__INIT;
    question.filesystem = builder->filesystem->name;
    do {
        AUTO_ARENA struct arena arena = {0};
        Reply *reply = NULL;
        TRY(client_ask(CALL__BODY_LIST_PATHS_IN_USE, &question, &arena, &reply, err));
        for (size_t i = 0; i < reply->paths_in_use->n_paths; i++) {
            const PathInUse *use = reply->paths_in_use->paths[i];
            unsigned flag = use->state == JOB_STATE__PENDING ? PROTECT_FOR_LONGER : PROTECT_WHOLLY;
            protect_path(builder, (struct claim){use->path, flag, use});
        }
        question.from_job_id = reply->paths_in_use->next_job_id;
    } while (question.from_job_id);
    return ERR_NONE;
}

static enum err_code add_all(struct protections *protections, const char *name,
                             const struct root *root, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    FileSystemList *all = NULL;
    FileSystem *filesystem = NULL;
    TRY(cluster_list_filesystems(&arena, &all, err));
    TRY(cluster_pick_filesystem(all, name, &filesystem, err));
    AUTO_FREE char *real = realpath(filesystem->path, NULL);
    if (!filesystem->purge || !real || strcmp(real, root->path) != 0)
        return err_set(err, ERR_TRY_LATER, "the site file no longer has %.800s purged", root->path);

    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct builder builder = {protections, filesystem, root, links};
    AUTO_FREE char *cluster = g_path_get_dirname(client_socket_path(&arena));
    AUTO_FREE char *here = g_get_current_dir();
    protect_path(&builder, (struct claim){pathname_tidy(&arena, here, cluster), PROTECT_WHOLLY});
    for (size_t i = 0; i < all->n_filesystems; i++)
        if (all->filesystems[i] != filesystem)
            protect_path(&builder, (struct claim){all->filesystems[i]->path, PROTECT_WHOLLY});
    for (size_t i = 0; i < filesystem->purge->n_exemptions; i++) {
        const PurgeExemption *exemption = filesystem->purge->exemptions[i];
        if (exemption->until_ms > clock_wall_ms() && add_exemption(&builder, exemption, err))
            return err_prefix(err, "an exemption cannot be applied");
    }
    return add_jobs(&builder, err);
}

enum err_code protections_fetch(const char *filesystem, const struct root *root,
                                struct protections **protections, struct err *err)
{
    struct protections *made = xcalloc(1, sizeof *made);
    made->users = g_hash_table_new(NULL, NULL);
    made->groups = g_hash_table_new(NULL, NULL);
    made->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    if (add_all(made, filesystem, root, err)) {
        protections_free(made);
        return err->code;
    }
    *protections = made;
    return ERR_NONE;
}

void protections_free(struct protections *protections)
{
    if (!protections)
        return;
    g_hash_table_unref(protections->users);
    g_hash_table_unref(protections->groups);
    g_ptr_array_unref(protections->tables);
    arena_free(&protections->arena);
    free(protections);
}

struct protection protections_at_top(const struct protections *protections)
{
    return (struct protection){(struct protected_path *)&protections->top, protections->top.flags};
}

static unsigned flags_of_prefixes(GHashTable *prefixes, const char *name)
{
    AUTO_FREE char *start = xstrdup(name);
    unsigned flags = 0;
    for (size_t length = strlen(start); length > 0; start[--length] = '\0') {
        const struct protected_path *node = g_hash_table_lookup(prefixes, start);
        flags |= node ? node->flags : 0;
    }
    return flags;
}

struct protection protections_step(struct protection folder, const char *name)
{
    struct protection protection = {NULL, folder.flags};
    if (folder.node && folder.node->prefixes)
        protection.flags |= flags_of_prefixes(folder.node->prefixes, name);
    if (folder.node && folder.node->children)
        protection.node = g_hash_table_lookup(folder.node->children, name);
    protection.flags |= protection.node ? protection.node->flags : 0;
    return protection;
}

struct protection *protections_of_folders(const struct protections *protections,
                                          const PurgeList *list)
{
    struct protection *of_folders = xcalloc(list->n_folders, sizeof *of_folders);
    of_folders[0] = protections_at_top(protections);
    for (size_t i = 1; i < list->n_folders; i++)
        of_folders[i] =
            protections_step(of_folders[list->folders[i]->parent], list->folders[i]->name);
    return of_folders;
}

unsigned protections_of_file(const struct protections *protections, struct protection folder,
                             const char *name, uint32_t uid, uint32_t gid)
{
    return flags_of_id(protections->users, uid) | flags_of_id(protections->groups, gid) |
           protections_step(folder, name).flags;
}

uint64_t protections_job_at_top(const struct protections *protections)
{
    return protections->job_at_top;
}
