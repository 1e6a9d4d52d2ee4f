/* workers.h - threads for work that is mostly calls to a file system.
 *
 * They start as one a core, and become more while tasks wait and the cores are idle, as they
 * are when each call goes to a server. The newest task runs first, so a walk goes down before it
 * goes across, and few tasks wait.
 */
#ifndef FS_WORKERS_H
#define FS_WORKERS_H

#include "base/err.h"

enum {
    WORKERS_USUAL_MOST = 64,
    WORKERS_LIMIT = 1024,
};

struct workers;

/* The first member of the caller's own struct, which `run` may free. */
struct task {
    void (*run)(struct task *task);
    struct task *next;
};

/* `most` of 0 means WORKERS_USUAL_MOST. They are freed only when they have no tasks. */
struct workers *workers_new(unsigned most);
void workers_free(struct workers *workers);

/* From any thread. */
void workers_add(struct workers *workers, struct task *task);

/* Returns when no task waits or runs. Meanwhile it often calls `tick`, unless that is NULL. */
void workers_finish(struct workers *workers, void (*tick)(void *context), void *context);

#endif
