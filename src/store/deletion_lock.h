/* deletion_lock.h - keeps retention from deleting history while a dump reads it. Private to
 * src/store. PostgreSQL needs none, since a dump there has one snapshot throughout.
 */
#ifndef STORE_DELETION_LOCK_H
#define STORE_DELETION_LOCK_H

#include "base/err.h"
#include "store/place.h"

/* Both wait for it. Closing *fd, which stays -1 under PostgreSQL, lets it go. */
MUST_USE enum err_code deletion_lock_to_read(const struct store_place *place, int *fd,
                                             struct err *err);
MUST_USE enum err_code deletion_lock_to_delete(const struct store_place *place,
                                               const atomic_bool *given_up, int *fd,
                                               struct err *err);

#endif
