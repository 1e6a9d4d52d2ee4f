/* format.h - the store's tables, and the steps from each format version to the next. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "store/database.h"

/* Reads the version, which is 0 for an empty database, and changes nothing. Refuses a database
 * that is not Drover's, or is newer than this build. */
MUST_USE enum err_code format_check(sqlite3 *db, int *version, struct err *err);

/* Takes every step from `version` on, in one transaction. */
MUST_USE enum err_code format_migrate(sqlite3 *db, int version, struct err *err);

#endif
