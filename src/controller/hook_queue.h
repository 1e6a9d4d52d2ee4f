/* hook_queue.h - runs the site's programs on users' behalf, off the event loop, a few at a time.
 *
 * Users take turns, and only so many tasks of each may wait. No thread is started until one is
 * needed.
 */
#ifndef CONTROLLER_HOOK_QUEUE_H
#define CONTROLLER_HOOK_QUEUE_H

#include <event2/event.h>
#include <stdbool.h>

#include "base/buf.h"
#include "net/hook.h"

struct hook_task {
    uint32_t uid;
    struct hook hook;
    struct buf input;
    int64_t patience_ms; /* how long it may wait for its turn; 0 for ever */
    bool wants_output;
    /* May be NULL. On the task's thread, so it may block. If it says no, nothing is run. */
    bool (*prepare)(struct hook_task *task);
    void (*done)(struct hook_task *task); /* on the loop; the task is freed afterwards */
    void *context;
    uint64_t tag;       /* the owner's own */
    struct arena arena; /* for what `hook` points to */

    struct buf output;
    struct err err;

    struct hook_queue *queue;
    int64_t added_ms;
};

/* The caller owns the result. */
struct hook_queue *hook_queue_new(struct event_base *loop, int most_at_once);

/* Kills those that run. Every task that is left is done, with a failure. */
void hook_queue_free(struct hook_queue *queue);

/* Takes the task over, and frees it at once if there are too many; then it is never done. */
MUST_USE enum err_code hook_queue_add(struct hook_queue *queue, const struct hook_task *task,
                                      struct err *err);

#endif
