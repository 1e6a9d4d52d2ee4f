/* filesystem.h - sets of file systems, and the words for their types and states. */
#ifndef MODEL_FILESYSTEM_H
#define MODEL_FILESYSTEM_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/filesystem.pb-c.h"

enum {
    FILESYSTEMS_MOST = 64, /* of a site, so that a set of them is one word */
};

/* A bit for each position in the site. */
typedef uint64_t filesystem_set;
#define FILESYSTEM_BIT(position) ((filesystem_set)1 << (position))

/* The folder that `drover fs init` makes in a root. */
#define FILESYSTEM_MARK ".drover"

/* Empty for ANY_TYPE. */
const char *filesystem_type_name(FileSystem__Type type);
MUST_USE enum err_code filesystem_find_type(const char *name, FileSystem__Type *type,
                                            struct err *err);

/* With $USER or $GROUP at its end, if each has a folder. It lives as long as both arguments. */
char *filesystem_shown_path(const FileSystem *filesystem, struct arena *arena);

/* Whether it is served over a network. */
bool filesystem_is_shared(FileSystem__Type type);

const char *filesystem_parallel_writes_name(FileSystem__ParallelWrites rule);
const char *mount_state_name(MountState state);

/* Adds the names in a list such as "home,scratch" to those that a job asks for. */
void filesystems_ask_for(Resources *resources, const char *list, struct arena *arena);

#endif
