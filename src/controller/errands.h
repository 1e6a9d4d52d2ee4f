/* errands.h - runs the site's programs on users' behalf, off the event loop, a few at a time.
 *
 * Users take turns, and only so many errands of each may wait. No thread is started until one is
 * needed.
 */
#ifndef CONTROLLER_ERRANDS_H
#define CONTROLLER_ERRANDS_H

#include <event2/event.h>
#include <stdbool.h>

#include "base/buf.h"
#include "net/hook.h"

struct errand {
    uint32_t uid;
    struct hook hook;
    struct buf input;
    int64_t patience_ms; /* how long it may wait for its turn; 0 for ever */
    bool wants_output;
    /* May be NULL. On the errand's thread, so it may block. If it says no, nothing is run. */
    bool (*prepare)(struct errand *errand);
    void (*done)(struct errand *errand); /* on the loop; the errand is freed afterwards */
    void *context;
    uint64_t tag;       /* the owner's own */
    struct arena arena; /* for what `hook` points to */

    struct buf output;
    struct err err;

    struct errands *errands;
    int64_t added_ms;
};

/* The caller owns the result. */
struct errands *errands_new(struct event_base *loop, int most_at_once);

/* Kills those that run. Every errand that is left is done, with a failure. */
void errands_free(struct errands *errands);

/* Takes the errand over, and frees it at once if there are too many; then it is never done. */
MUST_USE enum err_code errands_add(struct errands *errands, const struct errand *errand,
                                   struct err *err);

#endif
