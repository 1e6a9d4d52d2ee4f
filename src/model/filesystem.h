/* filesystem.h - the words for a file system's type, and the folders that people have on it. */
#ifndef MODEL_FILESYSTEM_H
#define MODEL_FILESYSTEM_H

#include "base/err.h"
#include "model/filesystem.pb-c.h"

enum {
    FILESYSTEMS_MOST = 64, /* of a site, so that a set of them is one word */
};

/* Empty for ANY_TYPE. */
const char *filesystem_type_name(FileSystem__Type type);
MUST_USE enum err_code filesystem_find_type(const char *name, FileSystem__Type *type,
                                            struct err *err);

#endif
