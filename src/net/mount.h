/* mount.h - whether a node has a file system. It may never return if the mount is hung, so it is
 * only for a child process that nothing waits on without a deadline. */
#ifndef NET_MOUNT_H
#define NET_MOUNT_H

#include "base/err.h"
#include "model/mount.pb-c.h"

/* Gives an O_PATH descriptor of its root, which the caller closes; -1 if it is there, but closed
 * to the caller, as a share may be to root. */
MUST_USE enum err_code mount_open(const MountCheck *check, int *root, struct err *err);

#endif
