/* tail.h - copies a file as it grows, though it may not exist yet, or be emptied or replaced. */
#ifndef CLI_OWN_TAIL_H
#define CLI_OWN_TAIL_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"

/* Set `last_lines` in a zeroed one, and perhaps `to`, `last_bytes` or a first `offset`. */
struct tail {
    int to;
    int64_t last_lines; /* of what the file holds when it is first seen; negative for all */
    off_t last_bytes;   /* the most that those lines may be; 0 for no limit */
    bool was_seen;
    bool has_restarted; /* set when the file is found emptied or replaced */
    dev_t device;
    ino_t inode;
    off_t offset;
    off_t size;
};

/* What is new is from `offset` to `size`. The caller closes `fd`, even on failure; it is -1 if the
 * file is missing. */
MUST_USE enum err_code tail_open(struct tail *tail, const char *path, int *fd, struct err *err);

/* Copies what is new. A file that is missing has nothing new. */
MUST_USE enum err_code tail_copy(struct tail *tail, const char *path, struct err *err);

#endif
