/* snapshot_files.h - reading one person's files out of a snapshot. This is all that decides whose
 * they are.
 *
 * A file, link or folder is theirs if they owned it. Below the path that they name, a folder of
 * someone else's is entered only if its mode let them list it.
 */
#ifndef FS_BACKUP_SNAPSHOT_FILES_H
#define FS_BACKUP_SNAPSHOT_FILES_H

#include "fs/backup/restic.h"
#include "model/fs_service.pb-c.h"
#include "model/job.pb-c.h"

struct snapshot_query {
    const struct restic *restic;
    const struct snapshot *snapshot;
    const Owner *person;
    const char *below;
    bool wants_data;
    /* Gets each file, and then its data. What it is given is lent. */
    enum err_code (*found)(void *context, const FsAnswer *answer, struct err *err);
    void *context;
};

MUST_USE enum err_code snapshot_each_file(const struct snapshot_query *query, struct err *err);

#endif
