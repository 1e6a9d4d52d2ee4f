#include "fs/ask.h"

#include <string.h>

#include "base/text.h"
#include "model/wire.h"
#include "net/client.h"

enum err_code ask_cluster_name(struct arena *arena, const char **name, struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_PING;
    call.ping = wire_new(arena, &empty__descriptor);
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *name = reply->health->cluster;
    return ERR_NONE;
}

enum err_code ask_filesystems(struct arena *arena, FileSystemList **list, struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_FILESYSTEMS;
    call.list_filesystems = wire_new(arena, &empty__descriptor);
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *list = reply->filesystem_list;
    return ERR_NONE;
}

enum err_code ask_pick_filesystem(const FileSystemList *list, const char *name,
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

enum err_code ask_filesystem(const char *name, struct arena *arena, FileSystem **filesystem,
                             struct err *err)
{
    FileSystemList *list = NULL;
    TRY(ask_filesystems(arena, &list, err));
    return ask_pick_filesystem(list, name, filesystem, err);
}

enum err_code ask_space(const char *filesystem, bool everyone, struct arena *arena,
                        SpaceList **list, struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_LIST_SPACE;
    call.list_space = wire_new(arena, &list_space__descriptor);
    call.list_space->filesystem = (char *)filesystem;
    call.list_space->everyone = everyone;
    Reply *reply = NULL;
    TRY(client_call(&call, arena, &reply, err));
    *list = reply->space_list;
    return ERR_NONE;
}
