/* database.h - what the store's files share: SQLite's plumbing, keys and checksums. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include <sqlite3.h>

#include "base/err.h"
#include "model/changes.h"

#define DATABASE_FILE "drover.db"

/* An attempt's row id, which orders rows by job and then by attempt. */
enum {
    ATTEMPT_BITS = 20
};
#define LARGEST_JOB_ID (UINT64_MAX >> (ATTEMPT_BITS + 1))
int64_t database_job_key(uint64_t id, uint32_t attempt);

MUST_USE enum err_code database_open(const char *folder, int flags, sqlite3 **db, struct err *err);

/* Describes the connection's last error. Always fails. */
enum err_code database_failure(sqlite3 *db, struct err *err);

MUST_USE enum err_code database_exec(sqlite3 *db, const char *sql, struct err *err);
MUST_USE enum err_code database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement,
                                        struct err *err);

/* Sets *has_row, which may be NULL. */
MUST_USE enum err_code database_step(sqlite3_stmt *statement, bool *has_row, struct err *err);

/* The bytes must outlive the statement's next step. */
void database_bind_bytes(sqlite3_stmt *statement, int position, struct bytes bytes);
struct bytes database_column_bytes(sqlite3_stmt *statement, int column);

int64_t database_checksum(int64_t key, struct bytes name, struct bytes body);

/* From a row of key, body and checksum. */
MUST_USE enum err_code database_read_job(sqlite3_stmt *row, struct arena *arena, Job **job,
                                         struct err *err);

/* From a row of the job's key, body, checksum and id. */
MUST_USE enum err_code database_read_step(sqlite3_stmt *row, struct arena *arena, Step **step,
                                          struct err *err);

static inline void database_reset(sqlite3_stmt **statement)
{
    sqlite3_reset(*statement);
}

static inline void database_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

#define AUTO_RESET __attribute__((cleanup(database_reset)))
#define AUTO_FINALIZE __attribute__((cleanup(database_finalize)))

#endif
