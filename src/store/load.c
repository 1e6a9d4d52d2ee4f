/* load.c - reading the store back, with every record checked and counted. */
#include <inttypes.h>

#include "store/sqlite_store.h"

/* From a row of kind, name, checksum and body. */
static enum err_code check_record(const struct store *store, sqlite3_stmt *row, struct err *err)
{
    static const char *const kinds[] = {
        [RECORD_LEDGER] = "its ledger",
        [RECORD_BLOB] = "a job's script or environment",
        [RECORD_NODE] = "the state of a node",
        [RECORD_ENROLMENT] = "a node's enrolment",
        [RECORD_ANSWER] = "the answer to a request",
    };
    int64_t kind = sqlite3_column_int64(row, 0);
    if (database_checksum(kind, database_column_bytes(row, 1), database_column_bytes(row, 3)) ==
        sqlite3_column_int64(row, 2))
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED, "%s/" DATABASE_FILE " is damaged: %s was altered",
                   store->folder, (uint64_t)kind < COUNT_OF(kinds) ? kinds[kind] : "a record");
}

enum err_code store_get_record(struct store *store, enum record_kind kind, struct bytes name,
                               struct arena *arena, struct bytes *body, struct err *err)
{
    AUTO_RESET sqlite3_stmt *row = store->statements[GET_RECORD];
    sqlite3_bind_int(row, 1, kind);
    database_bind_bytes(row, 2, name);
    bool found = false;
    *body = (struct bytes){0};
    TRY(database_step(row, &found, err));
    if (!found)
        return ERR_NONE;
    TRY(check_record(store, row, err));
    *body = database_column_bytes(row, 3);
    body->data = arena_copy(arena, body->data, body->length);
    return ERR_NONE;
}

enum err_code store_read_payload(struct store *store, Payload *hashes, Payload *payload,
                                 struct arena *arena, struct err *err)
{
    for (size_t part = 0; part < PAYLOAD_PARTS; part++) {
        const ProtobufCBinaryData *hash = payload_part(hashes, part);
        if (hash->len == 0)
            continue;
        struct bytes body = {0};
        TRY(store_get_record(store, RECORD_BLOB, (struct bytes){hash->data, hash->len}, arena,
                             &body, err));
        if (!body.data)
            return err_set(err, ERR_DAMAGED, "the job's script or environment is not in the store");
        *payload_part(payload, part) = (ProtobufCBinaryData){body.length, (uint8_t *)body.data};
    }
    return ERR_NONE;
}

static enum err_code load_record(struct store *store, sqlite3_stmt *row,
                                 const struct store_loader *loader, struct err *err)
{
    TRY(check_record(store, row, err));
    return loader->record(loader->context, (enum record_kind)sqlite3_column_int(row, 0),
                          database_column_bytes(row, 1), database_column_bytes(row, 3), err);
}

static enum err_code load_job(UNUSED struct store *store, sqlite3_stmt *row,
                              const struct store_loader *loader, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    TRY(database_read_job(row, &arena, &job, err));
    return loader->job(loader->context, job, err);
}

static enum err_code load_step(UNUSED struct store *store, sqlite3_stmt *row,
                               const struct store_loader *loader, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Step *step = NULL;
    TRY(database_read_step(row, &arena, &step, err));
    return loader->step(loader->context, step, err);
}

struct table {
    const char *what;
    const char *query;
    enum err_code (*load)(struct store *store, sqlite3_stmt *row, const struct store_loader *loader,
                          struct err *err);
    uint64_t expected;
};

static enum err_code load_table(struct store *store, struct table table,
                                const struct store_loader *loader, struct err *err)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(database_prepare(store->db, table.query, &row, err));
    uint64_t count = 0;
    for (;; count++) {
        bool found = false;
        TRY(database_step(row, &found, err));
        if (!found)
            break;
        TRY(table.load(store, row, loader, err));
    }
    if (count == table.expected)
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED,
                   "%s/" DATABASE_FILE " is damaged: it should hold %" PRIu64
                   " %s, and has %" PRIu64,
                   store->folder, table.expected, table.what, count);
}

enum err_code store_load(struct store *store, const struct store_loader *loader,
                         struct totals *totals, struct err *err)
{
    _Static_assert(RECORD_FIRST_ARCHIVED == 1000, "the first query must stop short of it");
    const Ledger *ledger = &store->ledger;
    const struct table tables[] = {
        {"records",
         "SELECT kind, name, checksum, body FROM records WHERE kind BETWEEN 1 AND 999 ORDER BY 1, "
         "2",
         load_record, ledger->records},
        {"current jobs", "SELECT key, body, checksum FROM jobs WHERE live = 1", load_job,
         ledger->live_jobs},
        {"running steps", "SELECT job, body, checksum, id FROM steps WHERE live = 1", load_step,
         ledger->open_steps},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        TRY(load_table(store, tables[i], loader, err));
    *totals = (struct totals){ledger->next_job_id, ledger->live_jobs, ledger->records,
                              ledger->open_steps};

    /* It is whole, so closing it may now fold the log into the database. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return ERR_NONE;
}
