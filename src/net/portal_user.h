/* portal_user.h - whom the portal runs as, which is also who may ask for a doorman.
 *
 * Any process of that user can stop the portal, take its port and try passwords at the doorman, so
 * it must be the portal's alone. `name` is the site's choice. If that is empty, it is the user
 * drover-portal, or on a machine without one a uid that no account has. Both calls block.
 */
#ifndef NET_PORTAL_USER_H
#define NET_PORTAL_USER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/err.h"

MUST_USE enum err_code portal_user_find(const char *name, uint32_t *uid, uint32_t *gid,
                                        struct err *err);

bool portal_user_is(const char *name, uint32_t uid);

#endif
