/* cluster.h - what drover-fs asks the controller about the site. Answers live in the arena. */
#ifndef FS_CLUSTER_H
#define FS_CLUSTER_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/archive.pb-c.h"
#include "model/filesystem.pb-c.h"
#include "model/quota.pb-c.h"

MUST_USE enum err_code cluster_get_name(struct arena *arena, const char **name, struct err *err);
MUST_USE enum err_code cluster_list_declared_filesystems(struct arena *arena, FileSystemList **list,
                                                         struct err *err);

/* The same, but one that a rehearsal's machine lacks has the paths of its stand-in. */
MUST_USE enum err_code cluster_list_filesystems(struct arena *arena, FileSystemList **list,
                                                struct err *err);

/* An unknown name is an error that gives the nearest. */
MUST_USE enum err_code cluster_get_filesystem(const char *name, struct arena *arena,
                                              FileSystem **filesystem, struct err *err);
MUST_USE enum err_code cluster_pick_filesystem(const FileSystemList *list, const char *name,
                                               FileSystem **filesystem, struct err *err);

/* What was last counted on a file system, or with "" on all: the caller's, or everyone's. */
MUST_USE enum err_code cluster_list_space(const char *filesystem, bool everyone,
                                          struct arena *arena, SpaceList **list, struct err *err);

/* Puts a deed in the audit log. The work goes ahead even if that fails, since a
 * node's root may do it without being the cluster's administrator. */
void cluster_audit(OutsideDeed__Kind kind, const char *target, const char *detail);

#endif
