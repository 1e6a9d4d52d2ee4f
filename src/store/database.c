#include "store/database.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#include "model/limits.h"
#include "model/wire.h"

_Static_assert(LIMIT_RESTARTS < 1 << ATTEMPT_BITS, "a key holds an attempt");

enum {
    BUSY_PATIENCE_MS = 5000
};

int64_t database_job_key(uint64_t id, uint32_t attempt)
{
    return (int64_t)(LESSER(id, LARGEST_JOB_ID) << ATTEMPT_BITS | attempt);
}

enum err_code database_open(const char *folder, int flags, sqlite3 **db, struct err *err)
{
    AUTO_FREE char *path = xasprintf("%s/" DATABASE_FILE, folder);
    if (sqlite3_open_v2(path, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return err_set(err, ERR_SYSTEM, "cannot open %s: %s", path, sqlite3_errmsg(*db));
    sqlite3_busy_timeout(*db, BUSY_PATIENCE_MS);
    return ERR_NONE;
}

enum err_code database_failure(sqlite3 *db, struct err *err)
{
    const char *path = sqlite3_db_filename(db, "main");
    int code = sqlite3_errcode(db);
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db) : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return err_set(err, ERR_DISK_FULL, "the disk that holds %s is full", path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return err_set(err, ERR_DAMAGED, "%s is damaged: %s", path, sqlite3_errmsg(db));
    return err_set(err, ERR_SYSTEM, "%s: %s%s%s", path, sqlite3_errmsg(db), cause ? ": " : "",
                   cause ? strerror(cause) : "");
}

enum err_code database_exec(sqlite3 *db, const char *sql, struct err *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) ? database_failure(db, err) : ERR_NONE;
}

enum err_code database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement,
                               struct err *err)
{
    return sqlite3_prepare_v2(db, sql, -1, statement, NULL) ? database_failure(db, err) : ERR_NONE;
}

enum err_code database_step(sqlite3_stmt *statement, bool *has_row, struct err *err)
{
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return database_failure(sqlite3_db_handle(statement), err);
    if (has_row)
        *has_row = result == SQLITE_ROW;
    return ERR_NONE;
}

void database_bind_bytes(sqlite3_stmt *statement, int position, struct bytes bytes)
{
    /* SQLite would take a null pointer for NULL, not for no bytes. */
    sqlite3_bind_blob64(statement, position, bytes.length ? bytes.data : "", bytes.length,
                        SQLITE_STATIC);
}

struct bytes database_column_bytes(sqlite3_stmt *statement, int column)
{
    const void *data = sqlite3_column_blob(statement, column);
    return (struct bytes){data, (size_t)sqlite3_column_bytes(statement, column)};
}

int64_t database_checksum(int64_t key, struct bytes name, struct bytes body)
{
    XXH64_hash_t seed = XXH3_64bits_withSeed(name.data, name.length, (XXH64_hash_t)key);
    return (int64_t)XXH3_64bits_withSeed(body.data, body.length, seed);
}

/* From a row that begins with key, body and checksum. NULL if it was altered. */
static void *read_message(sqlite3_stmt *row, const ProtobufCMessageDescriptor *type,
                          struct arena *arena)
{
    struct bytes body = database_column_bytes(row, 1);
    if (database_checksum(sqlite3_column_int64(row, 0), (struct bytes){0}, body) !=
        sqlite3_column_int64(row, 2))
        return NULL;
    return wire_unpack(arena, type, body.data, body.length);
}

static enum err_code altered(sqlite3_stmt *row, const char *what, struct err *err)
{
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s of job %lld was altered",
                   sqlite3_db_filename(sqlite3_db_handle(row), "main"), what,
                   sqlite3_column_int64(row, 0) >> ATTEMPT_BITS);
}

enum err_code database_read_step(sqlite3_stmt *row, struct arena *arena, Step **step,
                                 struct err *err)
{
    *step = read_message(row, &step__descriptor, arena);
    if (*step && (*step)->request && (*step)->id == sqlite3_column_int64(row, 3))
        return ERR_NONE;
    return altered(row, "a step", err);
}

enum err_code database_read_job(sqlite3_stmt *row, struct arena *arena, Job **job, struct err *err)
{
    *job = read_message(row, &job__descriptor, arena);
    if (*job && (*job)->owner && (*job)->request && (*job)->request->resources &&
        (*job)->request->resources->n_chunks > 0)
        return ERR_NONE;
    return altered(row, "the record", err);
}
