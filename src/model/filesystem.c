#include "model/filesystem.h"

#include <strings.h>

#include "base/buf.h"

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
