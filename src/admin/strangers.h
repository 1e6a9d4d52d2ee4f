/* strangers.h - users and groups that a site file names, and that this machine does not know.
 * Such a file is sound, since they may be made later, but the usual cause is a slip. */
#ifndef ADMIN_STRANGERS_H
#define ADMIN_STRANGERS_H

#include "site/site.h"

/* Passes over the names that are also in `earlier`, which may be NULL. */
void strangers_warn(const struct site *site, const struct site *earlier);

#endif
