#include "tree/loop.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
    FIRST_CAPACITY = 16
};

struct loop_callback {
    loop_fn *ready;
    void *context;
};

void loop_free(struct loop *loop)
{
    free(loop->polls);
    free(loop->callbacks);
    *loop = (struct loop){0};
}

void loop_watch(struct loop *loop, int fd, short events, loop_fn *ready, void *context)
{
    if (fd < 0)
        return;
    if (loop->count == loop->capacity) {
        loop->capacity = GREATER(2 * loop->capacity, FIRST_CAPACITY);
        loop->polls = xrealloc(loop->polls, loop->capacity, sizeof *loop->polls);
        loop->callbacks = xrealloc(loop->callbacks, loop->capacity, sizeof *loop->callbacks);
    }
    loop->polls[loop->count] = (struct pollfd){fd, events, 0};
    loop->callbacks[loop->count++] = (struct loop_callback){ready, context};
}

void loop_wake_at(struct loop *loop, int64_t instant_ms)
{
    if (!loop->has_deadline || instant_ms < loop->deadline_ms)
        loop->deadline_ms = instant_ms;
    loop->has_deadline = true;
}

void loop_wait(struct loop *loop)
{
    int64_t timeout_ms = -1;
    if (loop->has_deadline) {
        int64_t left_ms = loop->deadline_ms - clock_steady_ms();
        timeout_ms = LESSER(GREATER(left_ms, 0), INT_MAX);
    }
    poll(loop->polls, loop->count, (int)timeout_ms);
    for (size_t i = 0; i < loop->count; i++)
        if (loop->polls[i].revents && loop->callbacks[i].ready)
            loop->callbacks[i].ready(loop->callbacks[i].context);
    loop->count = 0;
    loop->has_deadline = false;
}
