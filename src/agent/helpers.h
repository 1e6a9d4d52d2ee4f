/* helpers.h - starting a short-lived program, as root, for a local caller: fs/serve.c, or the
 * doorman. The helper gets the connection as its input, and the agent reads nothing more from it.
 */
#ifndef AGENT_HELPERS_H
#define AGENT_HELPERS_H

#include <event2/event.h>
#include <stdint.h>

#include "base/err.h"

struct helpers;

struct helper_kind {
    const char *program; /* one of Drover's, which is run with the argument "serve" */
    size_t most_each;    /* at once, for each user */
    size_t most_in_all;
};

/* For the cluster in the working directory. Helpers end with the agent. */
struct helpers *helpers_new(struct event_base *loop, struct helper_kind kind);
void helpers_free(struct helpers *helpers);

/* The connection stays the caller's to close. */
MUST_USE enum err_code helpers_start(struct helpers *helpers, uint32_t uid, int connection,
                                     struct err *err);

#endif
