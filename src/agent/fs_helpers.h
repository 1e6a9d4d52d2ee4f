/* fs_helpers.h - starting drover-fs for a local caller who wants what only root can read: see
 * fs/serve.c. The helper gets the connection, and the agent reads nothing more from it. */
#ifndef AGENT_FS_HELPERS_H
#define AGENT_FS_HELPERS_H

#include <event2/event.h>
#include <stdint.h>

#include "base/err.h"

struct fs_helpers;

/* For the cluster in the working directory. Helpers end with the agent. */
struct fs_helpers *fs_helpers_new(struct event_base *loop);
void fs_helpers_free(struct fs_helpers *helpers);

/* The connection stays the caller's to close. Only a few run at once for each user. */
MUST_USE enum err_code fs_helpers_start(struct fs_helpers *helpers, uint32_t uid, int connection,
                                        struct err *err);

#endif
