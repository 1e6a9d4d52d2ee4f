/* loop.h - one turn of waiting. Everyone says what they wait for, and loop_wait then calls those
 * that are ready and forgets them all. A zeroed loop is empty.
 *
 * An earlier callback of the turn may have closed a descriptor, so callbacks look at their own.
 */
#ifndef TREE_LOOP_H
#define TREE_LOOP_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void loop_fn(void *context);

struct loop {
    struct pollfd *polls;
    struct loop_callback *callbacks;
    size_t count;
    size_t capacity;
    bool has_deadline;
    int64_t deadline_ms;
};

void loop_free(struct loop *loop);

/* A negative `fd` is ignored. `ready` may be NULL, if it is enough to wake. */
void loop_watch(struct loop *loop, int fd, short events, loop_fn *ready, void *context);

/* By the steady clock. 0 is at once. */
void loop_wake_at(struct loop *loop, int64_t instant_ms);

void loop_wait(struct loop *loop);

#endif
