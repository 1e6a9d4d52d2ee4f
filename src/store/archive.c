#include "store/archive.h"

#include "store/database.h"

static enum err_code visit_rows(sqlite3 *db, struct archive_range range, archive_visit_fn *visit,
                                void *context, struct err *err)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(database_prepare(db,
                         "SELECT name, body, checksum FROM records"
                         " WHERE kind = ?1 AND name >= ?2 AND name < ?3 ORDER BY name DESC",
                         &row, err));
    sqlite3_bind_int(row, 1, range.kind);
    database_bind_bytes(row, 2, range.from);
    database_bind_bytes(row, 3, range.before);
    for (;;) {
        bool found = false;
        TRY(database_step(row, &found, err));
        if (!found)
            return ERR_NONE;
        struct bytes name = database_column_bytes(row, 0);
        struct bytes body = database_column_bytes(row, 1);
        if (database_checksum(range.kind, name, body) != sqlite3_column_int64(row, 2))
            return err_set(err, ERR_DAMAGED, "%s is damaged: an archived record was altered",
                           sqlite3_db_filename(db, "main"));
        if (!visit(context, name, body))
            return ERR_NONE;
    }
}

enum err_code archive_read(const char *folder, struct archive_range range, archive_visit_fn *visit,
                           void *context, struct err *err)
{
    sqlite3 *db = NULL;
    enum err_code code = database_open(folder, SQLITE_OPEN_READONLY, &db, err);
    if (!code)
        code = visit_rows(db, range, visit, context, err);
    sqlite3_close(db);
    return code;
}
