#include "store/format.h"

enum {
    APPLICATION_ID = 0x44525652 /* "DRVR" */
};

/* Step N makes version N + 1. A released step is never edited: add another. */
static const char *const steps[] = {
    "CREATE TABLE records ("
    "  kind INTEGER NOT NULL, name BLOB NOT NULL, checksum INTEGER NOT NULL, body BLOB NOT NULL,"
    "  PRIMARY KEY (kind, name));"
    /* The columns beside `body` repeat parts of it, for the indexes. */
    "CREATE TABLE jobs ("
    "  key INTEGER PRIMARY KEY, live INTEGER NOT NULL, uid INTEGER NOT NULL, array_id INTEGER,"
    "  submit_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE INDEX live_jobs ON jobs (live) WHERE live = 1;"
    "CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id IS NOT NULL;"
    "CREATE INDEX jobs_by_user ON jobs (uid, end_ms, submit_ms);"
    "CREATE TABLE steps ("
    "  job INTEGER NOT NULL, id INTEGER NOT NULL, live INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (job, id)) WITHOUT ROWID;"
    "CREATE INDEX live_steps ON steps (live) WHERE live = 1;",
};

static enum err_code read_number(sqlite3 *db, const char *sql, int *number, struct err *err)
{
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    TRY(database_prepare(db, sql, &statement, err));
    TRY(database_step(statement, NULL, err));
    *number = sqlite3_column_int(statement, 0);
    return ERR_NONE;
}

enum err_code format_check(sqlite3 *db, int *version, struct err *err)
{
    int application = 0;
    int objects = 0;
    TRY(read_number(db, "PRAGMA application_id", &application, err));
    TRY(read_number(db, "PRAGMA user_version", version, err));
    TRY(read_number(db, "SELECT count(*) FROM sqlite_schema", &objects, err));
    const char *path = sqlite3_db_filename(db, "main");
    bool empty = application == 0 && *version == 0 && objects == 0;
    if (!empty && (application != APPLICATION_ID || *version < 1))
        return err_set(err, ERR_DAMAGED, "%s is damaged, or is not Drover's", path);
    if (*version > (int)COUNT_OF(steps))
        return err_set(err, ERR_UNSUPPORTED,
                       "%s has format version %d, and this Drover reads up to version %zu; run "
                       "the newer Drover that wrote it",
                       path, *version, COUNT_OF(steps));
    return ERR_NONE;
}

enum err_code format_migrate(sqlite3 *db, int version, struct err *err)
{
    if (version == (int)COUNT_OF(steps))
        return ERR_NONE;
    TRY(database_exec(db, "BEGIN IMMEDIATE", err));
    for (size_t step = (size_t)version; step < COUNT_OF(steps); step++)
        TRY(database_exec(db, steps[step], err));
    AUTO_FREE char *finish =
        xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT", APPLICATION_ID,
                  COUNT_OF(steps));
    return database_exec(db, finish, err);
}
