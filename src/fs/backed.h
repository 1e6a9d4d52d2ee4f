/* backed.h - reading one person's files out of a snapshot. This is all that decides whose they are.
 *
 * A file, link or folder is theirs if they owned it. Below the path that they name, a folder of
 * someone else's is entered only if its mode let them list it.
 */
#ifndef FS_BACKED_H
#define FS_BACKED_H

#include "fs/restic.h"
#include "model/fs_service.pb-c.h"
#include "model/job.pb-c.h"

struct backed_query {
    const struct restic *restic;
    const struct snapshot *snapshot;
    const Owner *person;
    const char *below;
    bool wants_data;
    /* Gets each file, and then its data. What it is given is lent. */
    enum err_code (*found)(void *context, const FsAnswer *answer, struct err *err);
    void *context;
};

MUST_USE enum err_code backed_each(const struct backed_query *query, struct err *err);

#endif
