/* facts.h - looking at files and opening folders by descriptor, in a tree that users can change.
 *
 * No link is followed, no mount is entered or set off, and no access time moves. A call that fails
 * sets errno.
 */
#ifndef FS_FACTS_H
#define FS_FACTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/strlist.h"
#include "base/time_units.h"

struct facts {
    uint64_t device;
    uint64_t inode;
    uint64_t bytes;
    uint64_t disk_bytes;
    int64_t atime_ns; /* times more than 290 years from 1970 are held at that */
    int64_t mtime_ns;
    int64_t ctime_ns;
    uint32_t mode;
    uint32_t uid;
    uint32_t gid;
    uint32_t links;
    bool is_mount;
};

/* An empty name stands for `folder` itself, which may then be any descriptor. */
MUST_USE bool facts_read(int folder, const char *name, struct facts *facts);

/* The same, but a network file system must ask its server. */
MUST_USE bool facts_read_afresh(int folder, const char *name, struct facts *facts);

int64_t facts_newest_ns(const struct facts *facts);

/* Whether an errno means only that what was at a name has gone, or is now something else. */
bool facts_is_gone(int error);

/* Opens a folder for reading. Anything else at the name, or a mount, is an error. */
int facts_open_folder(int parent, const char *name, struct facts *facts);

/* The same for a relative path of any length, with no "." or ".."; an empty one is `top`. It needs
 * no leave to read, and the descriptor serves only as the start of other paths. */
int facts_open_beneath(int top, const char *path);

/* Adds the names in a folder, but no more than `most`. */
MUST_USE bool facts_list(int folder, size_t most, struct strlist *names);

#endif
