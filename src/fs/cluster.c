#include "fs/cluster.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/pathname.h"
#include "base/say.h"
#include "base/text.h"
#include "net/client.h"

enum err_code cluster_get_name(struct arena *arena, const char **name, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_PING, NULL, arena, &reply, err));
    *name = reply->health->cluster;
    return ERR_NONE;
}

enum err_code cluster_list_declared_filesystems(struct arena *arena, FileSystemList **list,
                                                struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_FILESYSTEMS, NULL, arena, &reply, err));
    *list = reply->filesystem_list;
    return ERR_NONE;
}

static void move_under(char **path, const FileSystem *filesystem, struct arena *arena)
{
    const char *below = pathname_below(*path, filesystem->path);
    if (below)
        *path = arena_printf(arena, "%s%s", filesystem->stand_in, below);
}

/* The declared path becomes another name of it, since jobs' paths are given under that. */
static void adopt_stand_in(FileSystem *filesystem, struct arena *arena)
{
    move_under(&filesystem->user_folders, filesystem, arena);
    move_under(&filesystem->group_folders, filesystem, arena);
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        move_under(&filesystem->quotas[i]->path, filesystem, arena);
    for (size_t i = 0; filesystem->purge && i < filesystem->purge->n_exemptions; i++)
        move_under(&filesystem->purge->exemptions[i]->path, filesystem, arena);
    filesystem->other_paths = arena_copy(arena, &filesystem->path, sizeof filesystem->path);
    filesystem->n_other_paths = 1;
    filesystem->path = filesystem->stand_in;
    filesystem->type = FILE_SYSTEM__TYPE__ANY_TYPE;
}

enum err_code cluster_list_filesystems(struct arena *arena, FileSystemList **list, struct err *err)
{
    TRY(cluster_list_declared_filesystems(arena, list, err));
    for (size_t i = 0; i < (*list)->n_filesystems; i++) {
        FileSystem *filesystem = (*list)->filesystems[i];
        if (*filesystem->stand_in && access(filesystem->path, F_OK) < 0 && errno == ENOENT)
            adopt_stand_in(filesystem, arena);
    }
    return ERR_NONE;
}

enum err_code cluster_pick_filesystem(const FileSystemList *list, const char *name,
                                      FileSystem **filesystem, struct err *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < list->n_filesystems; i++) {
        *filesystem = list->filesystems[i];
        if (strcmp((*filesystem)->name, name) == 0)
            return ERR_NONE;
        if (strcmp((*filesystem)->path, name) == 0)
            return err_set(err, ERR_INVALID, "give the file system's name, '%s', not its path",
                           (*filesystem)->name);
        spelling_offer(&spelling, (*filesystem)->name);
    }
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "there is no file system '%.80s'; did you mean '%s'?",
                       name, spelling.nearest);
    return err_set(err, ERR_INVALID, "there is no file system '%.80s' in the site file", name);
}

enum err_code cluster_get_filesystem(const char *name, struct arena *arena, FileSystem **filesystem,
                                     struct err *err)
{
    FileSystemList *list = NULL;
    TRY(cluster_list_filesystems(arena, &list, err));
    return cluster_pick_filesystem(list, name, filesystem, err);
}

enum err_code cluster_list_space(const char *filesystem, bool everyone, struct arena *arena,
                                 SpaceList **list, struct err *err)
{
    ListSpace question = LIST_SPACE__INIT;
    question.filesystem = (char *)filesystem;
    question.everyone = everyone;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_SPACE, &question, arena, &reply, err));
    *list = reply->space_list;
    return ERR_NONE;
}

void cluster_audit(OutsideDeed__Kind kind, const char *target, const char *detail)
{
    AUTO_ARENA struct arena arena = {0};
    OutsideDeed deed = OUTSIDE_DEED__INIT;
    deed.kind = kind;
    deed.target = (char *)target;
    deed.detail = (char *)detail;
    struct err err;
    if (client_ask(CALL__BODY_ANNOUNCE_DEED, &deed, &arena, NULL, &err))
        say_warning("the audit log may lack this: %s", err.message);
}
