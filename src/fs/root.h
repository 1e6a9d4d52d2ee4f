/* root.h - the top of a file system that `drover fs init` has marked as managed.
 *
 * The mark is in a folder there that only its keeper can change: root, or the one user of a private
 * cluster. It names the cluster, the file system and the top's inode, so an empty mount point, a
 * copy, a wrong path and another cluster's file system are all told from the real thing. It also
 * tells a rehearsal from the cluster whose site file it runs.
 */
#ifndef FS_ROOT_H
#define FS_ROOT_H

#include "base/err.h"
#include "fs/facts.h"
#include "model/filesystem.h"

#define ROOT_OWN_FOLDER FILESYSTEM_MARK
#define ROOT_USERS_FOLDER "users" /* in that */

struct root {
    char *path; /* with no link in it; NULL unless it is open */
    int fd;
    int own;
    uint32_t keeper;
};

void root_close(struct root *root);
#define AUTO_ROOT __attribute__((cleanup(root_close)))

/* Whether an open folder has a mark that the caller can trust. */
bool root_is_marked(int folder);

MUST_USE enum err_code root_mark(const FileSystem *filesystem, const char *cluster,
                                 bool *was_marked, struct err *err);

/* Each fills a zeroed root, which is to be closed whatever the outcome. */

/* For reading. ERR_INVALID if it is not marked. */
MUST_USE enum err_code root_open(const char *path, struct root *root, struct err *err);

/* For the keeper, who is about to change things: the mark must be this file system's. */
MUST_USE enum err_code root_open_checked(const FileSystem *filesystem, const char *cluster,
                                         struct root *root, struct err *err);

/* The nearest at or above `path`, which need not exist. The caller frees `below`, the rest of the
 * path, as "" or "/a/b". */
MUST_USE enum err_code root_find(const char *path, struct root *root, char **below,
                                 struct err *err);

/* Keeps out others of a kind of work, such as "purge", until `*lock` is closed. */
MUST_USE enum err_code root_lock(const struct root *root, const char *work, int *lock,
                                 struct err *err);

/* Tries whether a read moves a file's access time, and reads the file system's own clock. */
MUST_USE enum err_code root_probe(const struct root *root, bool *keeps_atime, int64_t *now_ns,
                                  struct err *err);

#endif
