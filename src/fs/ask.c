#include "fs/ask.h"

#include <string.h>

#include "base/text.h"
#include "net/client.h"

enum err_code ask_cluster_name(struct arena *arena, const char **name, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_PING, NULL, arena, &reply, err));
    *name = reply->health->cluster;
    return ERR_NONE;
}

enum err_code ask_filesystems(struct arena *arena, FileSystemList **list, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_FILESYSTEMS, NULL, arena, &reply, err));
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
    ListSpace question = LIST_SPACE__INIT;
    question.filesystem = (char *)filesystem;
    question.everyone = everyone;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_SPACE, &question, arena, &reply, err));
    *list = reply->space_list;
    return ERR_NONE;
}
