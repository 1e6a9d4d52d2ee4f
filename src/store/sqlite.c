/* sqlite.c - the engine that keeps the store in a file. */
#include <errno.h>
#include <glib.h>
#include <sqlite3.h>
#include <string.h>

#include "store/checkpointer.h"
#include "store/log_writer.h"
#include "store/reserve.h"
#include "store/sqlite_format.h"

enum {
    BUSY_PATIENCE_MS = 5000
};

struct sqlite {
    struct database base;
    sqlite3 *handle;
    struct checkpointer *checkpointer; /* NULL for a reader, and so is the next */
    struct log_writer *log_writer;
    char *folder;
    GHashTable *prepared; /* by the address of the text */
};

static enum err_code failure(const struct sqlite *db, struct err *err)
{
    const char *path = db->base.name;
    int code = sqlite3_errcode(db->handle);
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db->handle) : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return err_set(err, ERR_DISK_FULL, "the disk that holds %s is full", path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return err_set(err, ERR_DAMAGED, "%s is damaged: %s", path, sqlite3_errmsg(db->handle));
    return err_set(err, ERR_SYSTEM, "%s: %s%s%s", path, sqlite3_errmsg(db->handle),
                   cause ? ": " : "", cause ? strerror(cause) : "");
}

static enum err_code run_script(struct sqlite *db, const char *sql, struct err *err)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) ? failure(db, err) : ERR_NONE;
}

static enum err_code prepare(struct sqlite *db, const char *sql, sqlite3_stmt **prepared,
                             struct err *err)
{
    *prepared = g_hash_table_lookup(db->prepared, sql);
    if (*prepared)
        return ERR_NONE;
    /* To SQLite, $2 is a name, and only ?2 is the second parameter. */
    g_autofree char *text = g_strdelimit(g_strdup(sql), "$", '?');
    if (sqlite3_prepare_v2(db->handle, text, -1, prepared, NULL))
        return failure(db, err);
    g_hash_table_insert(db->prepared, (void *)sql, *prepared);
    return ERR_NONE;
}

static void bind_values(sqlite3_stmt *prepared, struct statement statement)
{
    for (int i = 0; i < (int)statement.count; i++) {
        struct datum value = statement.values[i];
        /* SQLite would take a null pointer for NULL, not for no bytes. */
        if (value.is_bytes)
            sqlite3_bind_blob64(prepared, i + 1, value.bytes.length ? value.bytes.data : "",
                                value.bytes.length, SQLITE_STATIC);
        else
            sqlite3_bind_int64(prepared, i + 1, value.number);
    }
}

static struct datum read_column(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_INTEGER)
        return NUMBER(sqlite3_column_int64(row, column));
    const void *data = sqlite3_column_blob(row, column);
    return BYTES(((struct bytes){data, (size_t)sqlite3_column_bytes(row, column)}));
}

static enum err_code visit_rows(const struct sqlite *db, sqlite3_stmt *prepared, row_fn *visit,
                                void *context, struct err *err)
{
    struct datum row[DATABASE_MOST_VALUES];
    int result = 0;
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(prepared); i++)
            row[i] = read_column(prepared, i);
        TRY(visit(context, row, err));
    }
    return result == SQLITE_DONE ? ERR_NONE : failure(db, err);
}

static enum err_code select_rows(struct database *base, struct statement query, row_fn *visit,
                                 void *context, struct err *err)
{
    struct sqlite *db = (struct sqlite *)base;
    sqlite3_stmt *prepared = NULL;
    TRY(prepare(db, query.sql, &prepared, err));
    bind_values(prepared, query);
    enum err_code code = visit_rows(db, prepared, visit, context, err);
    sqlite3_reset(prepared);
    return code;
}

static enum err_code send_statement(struct database *db, struct statement statement,
                                    struct err *err)
{
    return database_select(db, statement, NULL, NULL, err);
}

static enum err_code begin(struct database *db, struct err *err)
{
    return send_statement(db, BARE("BEGIN IMMEDIATE"), err);
}

static enum err_code commit(struct database *db, struct err *err)
{
    struct log_writer *log_writer = ((struct sqlite *)db)->log_writer;
    log_writer_begin(log_writer);
    enum err_code code = send_statement(db, BARE("COMMIT"), err);
    log_writer_end(log_writer, code == ERR_NONE);
    return code;
}

static void abandon(struct database *base, enum err_code cause)
{
    struct sqlite *db = (struct sqlite *)base;
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    if (cause != ERR_DISK_FULL)
        return;
    reserve_release(db->folder);
    /* The log can then be written again from its start, in the space that it already has. */
    checkpointer_catch_up(db->checkpointer);
}

/* Closing it may now fold the log into the database. */
static void trust(struct database *base)
{
    sqlite3_db_config(((struct sqlite *)base)->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}

/* A writer that died within a commit may have left it whole in the log, but not on the disk. It
 * counts from now on, so it must outlast a power cut. */
static enum err_code sync_log(struct sqlite *db, struct err *err)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods && log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        return err_set(err, ERR_SYSTEM, "cannot sync the log of %s", db->base.name);
    return ERR_NONE;
}

static void finalize(void *prepared)
{
    sqlite3_finalize(prepared);
}

static enum err_code open_file(const struct store_place *place, enum database_use use,
                               struct database **opened, struct err *err)
{
    struct sqlite *db = xmalloc(sizeof *db);
    *db = (struct sqlite){{&sqlite_driver, xasprintf("%s/" STORE_SQLITE_FILE, place->folder)},
                          .folder = xstrdup(place->folder),
                          .prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize)};
    *opened = &db->base;
    int flags =
        use == DATABASE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    db->log_writer = use == DATABASE_READ ? NULL : log_writer_new();
    if (sqlite3_open_v2(db->base.name, &db->handle, flags | SQLITE_OPEN_NOMUTEX,
                        db->log_writer ? log_writer_name(db->log_writer) : NULL))
        return err_set(err, ERR_SYSTEM, "cannot open %s: %s", db->base.name,
                       sqlite3_errmsg(db->handle));
    sqlite3_busy_timeout(db->handle, BUSY_PATIENCE_MS);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int64_t version = 0;
    TRY(sqlite_format_check(&db->base, &version, err));
    if (use == DATABASE_READ)
        return ERR_NONE;
    TRY(run_script(db,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                   "PRAGMA secure_delete = FAST; PRAGMA cell_size_check = ON;"
                   "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 33554432;"
                   "PRAGMA cache_size = -16384",
                   err));
    db->checkpointer = checkpointer_new(db->handle);
    AUTO_FREE char *migration = sqlite_format_migration(version);
    TRY(run_script(db, migration, err));
    return sync_log(db, err);
}

static void close_file(struct database *base)
{
    struct sqlite *db = (struct sqlite *)base;
    g_hash_table_destroy(db->prepared);
    checkpointer_free(db->checkpointer);
    sqlite3_close(db->handle);
    log_writer_free(db->log_writer);
    free(db->folder);
}

const struct driver sqlite_driver = {
    .is_local = true,
    .witness_file = "last-commit",
    .begin_snapshot = "BEGIN",
    .open = open_file,
    .close = close_file,
    .select = select_rows,
    .begin = begin,
    .send = send_statement,
    .commit = commit,
    .abandon = abandon,
    .trust = trust,
};
