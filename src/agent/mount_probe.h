/* mount_probe.h - one look at one file system, by a child process that may never come back. */
#ifndef AGENT_MOUNT_PROBE_H
#define AGENT_MOUNT_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"
#include "model/mount.pb-c.h"

struct mount_probe {
    const MountCheck *check;
    bool rehearsed;
    const char *stand_in; /* a folder to make and use, if the path will not do; NULL for never */
};

/* The child writes one packed MountReport to *answer, in one piece. The caller closes that, and
 * reaps the child. */
MUST_USE enum err_code mount_probe_start(const struct mount_probe *probe, pid_t *child, int *answer,
                                         struct err *err);

#endif
