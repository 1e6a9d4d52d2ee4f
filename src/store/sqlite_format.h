/* sqlite_format.h - the store's tables in SQLite, and the steps from each version to the next. */
#ifndef STORE_SQLITE_FORMAT_H
#define STORE_SQLITE_FORMAT_H

#include "store/database.h"

/* Reads the version, which is 0 for an empty database, and changes nothing. Refuses a database
 * that is not Drover's, or is newer than this build. */
MUST_USE enum err_code sqlite_format_check(struct database *db, int64_t *version, struct err *err);

/* Statements that take every step from `version` on, in one transaction. The caller frees them. */
char *sqlite_format_migration(int64_t version);

#endif
