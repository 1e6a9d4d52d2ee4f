/* backlog.h - input that some task has yet to read: the newest in memory, and any that was set
 * aside in a file with no name. Places are counted from the start of the input. */
#ifndef STEP_BACKLOG_H
#define STEP_BACKLOG_H

#include <stdint.h>

#include "base/err.h"
#include "tree/fifo.h"

enum {
    BACKLOG_LARGEST_FILE = 1 << 30
};

/* Starts as {.file = -1}. */
struct backlog {
    int file;
    uint64_t file_start;
    uint64_t memory_start;
    struct fifo memory;
};

void backlog_free(struct backlog *backlog);

void backlog_add(struct backlog *backlog, const void *bytes, size_t length);
uint64_t backlog_end(const struct backlog *backlog);

/* Some of what follows `place`, in memory or else read into `spare`, which holds *length bytes.
 * NULL, with errno set, if the file cannot be read. */
const char *backlog_peek(const struct backlog *backlog, uint64_t place, char *spare,
                         size_t *length);

/* Nobody needs what comes before `place`. */
void backlog_release(struct backlog *backlog, uint64_t place);

/* Moves all that is in memory to the file, which is made in `folder`. */
MUST_USE enum err_code backlog_set_aside(struct backlog *backlog, const char *folder,
                                         struct err *err);

#endif
