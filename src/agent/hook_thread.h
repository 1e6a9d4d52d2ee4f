/* hook_thread.h - does one piece of work at a time off the loop, such as running a site's hook. */
#ifndef AGENT_HOOK_THREAD_H
#define AGENT_HOOK_THREAD_H

#include <event2/event.h>
#include <stdbool.h>

#include "base/err.h"

struct hook_thread;

struct hook_thread_calls {
    /* On the thread. `abandon` is for hook_run. */
    void (*work)(void *context, int abandon);
    /* Then on the loop, where it may start the next. */
    void (*done)(void *context);
    void *context;
};

MUST_USE enum err_code hook_thread_new(struct event_base *loop, struct hook_thread_calls calls,
                                       struct hook_thread **thread, struct err *err);

/* Abandons work that is in hand, and waits for it to return. Accepts NULL. */
void hook_thread_free(struct hook_thread *thread);

bool hook_thread_is_busy(const struct hook_thread *thread);

/* Only while it is not busy. */
void hook_thread_start(struct hook_thread *thread);

#endif
