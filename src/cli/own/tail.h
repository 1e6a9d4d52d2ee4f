/* tail.h - copies a file as it grows, though it may not exist yet, or be emptied or replaced. */
#ifndef CLI_OWN_TAIL_H
#define CLI_OWN_TAIL_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"

/* Set `to`, and `last_lines`, in a zeroed one. */
struct tail {
    int to;
    int64_t last_lines; /* of what the file holds when it is first seen; negative for all */
    bool was_seen;
    dev_t device;
    ino_t inode;
    off_t offset;
};

/* Copies what is new. A file that is missing has nothing new. */
MUST_USE enum err_code tail_copy(struct tail *tail, const char *path, struct err *err);

#endif
