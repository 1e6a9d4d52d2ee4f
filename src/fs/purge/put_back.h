/* put_back.h - returning a list's files from quarantine to their paths.
 *
 * Nothing is replaced and no link is followed. A folder that has gone is made again, with the
 * owner and mode that it had; one that has since passed to a third party is not used.
 */
#ifndef FS_PURGE_PUT_BACK_H
#define FS_PURGE_PUT_BACK_H

#include "base/err.h"
#include "fs/purge/purge_list.h"

/* Set the first five, and zero the rest. It has one thread. */
struct way_back {
    const PurgeList *list;
    uint32_t uid;
    int slots;
    int top;              /* the file system's, or another folder to put files under */
    size_t dropped_depth; /* how many of each path's first folders `top` stands for */
    bool has_folder;      /* the last that was used stays open */
    uint32_t folder;
    int folder_fd;
};

void way_back_close(struct way_back *way);
#define AUTO_WAY_BACK __attribute__((cleanup(way_back_close)))

/* ERR_EXISTS if something has the file's name; `*obstacle` is then its inode. */
MUST_USE enum err_code put_back(struct way_back *way, const PurgeFile *file, uint64_t *obstacle,
                                struct err *err);

#endif
