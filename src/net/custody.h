/* custody.h - whether a path that privileged code relies on is safe from other users. */
#ifndef NET_CUSTODY_H
#define NET_CUSTODY_H

#include "base/err.h"

/* ERR_DENIED, naming the entry at fault, if anyone but root and the caller could change what is at
 * the absolute path, or where it leads. It blocks on the file systems along the way. */
MUST_USE enum err_code custody_check(const char *path, struct err *err);

#endif
