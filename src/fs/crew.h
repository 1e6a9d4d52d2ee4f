/* crew.h - threads for work that is mostly calls to a file system.
 *
 * A crew starts with a thread a core, and grows while tasks wait and the cores are idle, as they
 * are when each call goes to a server. The newest task runs first, so a walk goes down before it
 * goes across, and few tasks wait.
 */
#ifndef FS_CREW_H
#define FS_CREW_H

#include "base/err.h"

enum {
    CREW_USUAL_MOST = 64,
    CREW_LIMIT = 1024,
};

struct crew;

/* The first member of the caller's own struct, which `run` may free. */
struct task {
    void (*run)(struct task *task);
    struct task *next;
};

/* `most` of 0 means CREW_USUAL_MOST. A crew is freed only when it has no tasks. */
struct crew *crew_new(unsigned most);
void crew_free(struct crew *crew);

/* From any thread. */
void crew_add(struct crew *crew, struct task *task);

/* Returns when no task waits or runs. Meanwhile it often calls `tick`, unless that is NULL. */
void crew_finish(struct crew *crew, void (*tick)(void *context), void *context);

#endif
