#include "model/filesystem.h"

#include <strings.h>

#include "base/strlist.h"

static const char *const type_names[] = {
    [FILE_SYSTEM__TYPE__ANY_TYPE] = "",       [FILE_SYSTEM__TYPE__LOCAL] = "local",
    [FILE_SYSTEM__TYPE__EXT4] = "ext4",       [FILE_SYSTEM__TYPE__XFS] = "xfs",
    [FILE_SYSTEM__TYPE__NFS] = "nfs",         [FILE_SYSTEM__TYPE__LUSTRE] = "lustre",
    [FILE_SYSTEM__TYPE__GPFS] = "gpfs",       [FILE_SYSTEM__TYPE__WEKA] = "weka",
    [FILE_SYSTEM__TYPE__MOOSEFS] = "moosefs",
};

const char *filesystem_type_name(FileSystem__Type type)
{
    return (size_t)type < COUNT_OF(type_names) ? type_names[type] : "";
}

enum err_code filesystem_find_type(const char *name, FileSystem__Type *type, struct err *err)
{
    AUTO_BUF struct buf known = {0};
    for (size_t i = 1; i < COUNT_OF(type_names); i++) {
        if (strcasecmp(name, type_names[i]) == 0) {
            *type = (FileSystem__Type)i;
            return ERR_NONE;
        }
        buf_printf(&known, "%s%s", i > 1 ? ", " : "", type_names[i]);
    }
    return err_set(err, ERR_INVALID, "'%.60s' is none of %s", name, buf_text(&known));
}

char *filesystem_shown_path(const FileSystem *filesystem, struct arena *arena)
{
    if (*filesystem->user_folders)
        return arena_printf(arena, "%s/$USER", filesystem->user_folders);
    if (*filesystem->group_folders)
        return arena_printf(arena, "%s/$GROUP", filesystem->group_folders);
    return filesystem->path;
}

bool filesystem_is_shared(FileSystem__Type type)
{
    return type >= FILE_SYSTEM__TYPE__NFS && type <= FILE_SYSTEM__TYPE__MOOSEFS;
}

const char *filesystem_parallel_writes_name(FileSystem__ParallelWrites rule)
{
    static const char *const names[] = {[FILE_SYSTEM__PARALLEL_WRITES__ALLOW] = "allow",
                                        [FILE_SYSTEM__PARALLEL_WRITES__WARN] = "warn",
                                        [FILE_SYSTEM__PARALLEL_WRITES__REFUSE] = "refuse"};
    return (size_t)rule < COUNT_OF(names) ? names[rule] : "";
}

const char *mount_state_name(MountState state)
{
    static const char *const names[] = {[MOUNT_STATE__MOUNTED] = "mounted",
                                        [MOUNT_STATE__MOUNT_MISSING] = "missing",
                                        [MOUNT_STATE__MOUNT_HUNG] = "hung",
                                        [MOUNT_STATE__MOUNT_UNCHECKED] = "being checked"};
    return (size_t)state < COUNT_OF(names) ? names[state] : "unavailable";
}

void filesystems_ask_for(Resources *resources, const char *list, struct arena *arena)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, list, ",: ");
    for (size_t i = 0; i < names.count; i++)
        ARENA_PUSH(arena, resources->filesystems, resources->n_filesystems,
                   arena_strdup(arena, names.items[i]));
}
