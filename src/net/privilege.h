/* privilege.h - the one place where a process becomes another user. */
#ifndef NET_PRIVILEGE_H
#define NET_PRIVILEGE_H

#include "base/err.h"
#include "model/job.pb-c.h"

/* Takes on the owner's user and groups for good, and checks that it has. Without root, only the
 * caller's own user will do, and it keeps its groups. After a failure the process is in no known
 * state, and must exit without touching anything. */
MUST_USE enum err_code privilege_drop(const Owner *owner, struct err *err);

/* For root: until it is returned, files are reached with the owner's access and no more. The
 * process keeps the owner's groups afterwards, so it must go on to drop privilege, or exit. */
MUST_USE enum err_code privilege_borrow_access(const Owner *owner, struct err *err);
void privilege_return_access(void);

#endif
