/* residence.h - which machine runs the cluster in a folder that several can see.
 *
 * A lock is not enough, since a shared file system may keep its locks to each machine. So the
 * controller names its machine in a link, and renews the link's time. All times are the file
 * server's.
 */
#ifndef NET_RESIDENCE_H
#define NET_RESIDENCE_H

#include "base/err.h"

enum {
    RESIDENCE_RENEWAL_S = 10,
    RESIDENCE_LAPSE_S = 120, /* well over the minute for which NFS may cache a file's times */
};

/* Fails, naming it, if another machine has the folder. */
MUST_USE enum err_code residence_check(const char *folder, struct err *err);

/* Both fail likewise, and the second also if the other's claim has lapsed in its turn. */
MUST_USE enum err_code residence_claim(const char *folder, struct err *err);
MUST_USE enum err_code residence_renew(const char *folder, struct err *err);

void residence_leave(const char *folder);

#endif
