/* archives.h - reading archive files. */
#ifndef ADMIN_STORE_ARCHIVES_H
#define ADMIN_STORE_ARCHIVES_H

#include "store/transfer.h"

/* Of one file, or of all that are in a folder, oldest first. After a crash or a restore, the same
 * thing may be in two. */
MUST_USE enum err_code archives_read(const char *path, transfer_fn *visit, void *context,
                                     struct err *err);

#endif
