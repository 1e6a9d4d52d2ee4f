#include "store/sqlite_format.h"

#include "base/buf.h"

enum {
    APPLICATION_ID = 0x44525652 /* "DRVR" */
};

/* Step N makes version N + 1. A released step is never edited: add another. */
static const char *const steps[] = {
    "CREATE TABLE records ("
    "  kind INTEGER NOT NULL, name BLOB NOT NULL, checksum INTEGER NOT NULL, body BLOB NOT NULL,"
    "  PRIMARY KEY (kind, name));"
    /* All but `body` and `room`, here and in the next three tables, repeats parts of the bodies. */
    "CREATE TABLE jobs ("
    "  key INTEGER PRIMARY KEY, uid INTEGER NOT NULL, array_id INTEGER,"
    "  submit_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, state INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, body BLOB NOT NULL, room BLOB NOT NULL);"
    "CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id IS NOT NULL;"
    /* The block comes before the user, so that submissions write the same few pages. */
    "CREATE TABLE loose_jobs ("
    "  block INTEGER NOT NULL, uid INTEGER NOT NULL, key INTEGER NOT NULL, stage INTEGER NOT NULL,"
    "  submit_ms INTEGER NOT NULL, marks INTEGER NOT NULL,"
    "  PRIMARY KEY (block, uid, key)) WITHOUT ROWID;"
    "CREATE TABLE summaries ("
    "  block INTEGER PRIMARY KEY, first_submit_ms INTEGER NOT NULL, last_end_ms INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, sieve BLOB NOT NULL);"
    "CREATE TABLE gists (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE INDEX summaries_by_time ON summaries (last_end_ms, first_submit_ms);"
    "CREATE TABLE steps ("
    "  job INTEGER NOT NULL, id INTEGER NOT NULL, live INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, body BLOB NOT NULL, PRIMARY KEY (job, id)) WITHOUT ROWID;"
    "CREATE INDEX live_steps ON steps (live) WHERE live = 1;",
};

enum err_code sqlite_format_check(struct database *db, int64_t *version, struct err *err)
{
    int64_t application = 0;
    int64_t objects = 0;
    TRY(database_number(db, BARE("PRAGMA application_id"), &application, err));
    TRY(database_number(db, BARE("PRAGMA user_version"), version, err));
    TRY(database_number(db, BARE("SELECT count(*) FROM sqlite_schema"), &objects, err));
    bool empty = application == 0 && *version == 0 && objects == 0;
    if (!empty && (application != APPLICATION_ID || *version < 1))
        return err_set(err, ERR_DAMAGED, "%s is damaged, or is not Drover's", db->name);
    return database_check_version(db, *version, COUNT_OF(steps), err);
}

char *sqlite_format_migration(int64_t version)
{
    if (version == (int64_t)COUNT_OF(steps))
        return xstrdup("");
    struct buf sql = {0};
    buf_add_text(&sql, "BEGIN IMMEDIATE;");
    for (size_t step = (size_t)version; step < COUNT_OF(steps); step++)
        buf_add_text(&sql, steps[step]);
    buf_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT",
               APPLICATION_ID, COUNT_OF(steps));
    return buf_take(&sql);
}
