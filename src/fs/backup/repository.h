/* repository.h - making a file system's repository, once. */
#ifndef FS_BACKUP_REPOSITORY_H
#define FS_BACKUP_REPOSITORY_H

#include "base/err.h"
#include "model/filesystem.pb-c.h"

/* Makes the password file too, if there is none, and prints what it has made. ERR_EXISTS, with
 * nothing changed, if there is a repository already. */
MUST_USE enum err_code repository_make(const FileSystem *filesystem, const char *cluster,
                                       struct err *err);

#endif
