/* load.c - reading the store back, with every record checked and counted. */
#include "store/state.h"

enum {
    MOST_BLOB_BYTES = 64 << 20,
    MOST_LOCAL_BLOB_BYTES = 4 << 20, /* since a miss costs no round trip */
    BLOB_OVERHEAD = 256,
    MOST_BLOBS_CHECKED = 10000, /* at a load; every one is checked when it is read */
};

enum err_code store_read_record(struct store *store, enum record_kind kind, struct bytes name,
                                struct arena *arena, struct bytes *body, struct err *err)
{
    return rows_get_record(store->db, kind, name, arena, body, err);
}

/* A failure only costs time. Under PostgreSQL they would cost round trips, and save nothing. */
static void group_reads(struct store *store, const char *sql)
{
    struct err ignored;
    if (store->db->driver->is_local && database_select(store->db, BARE(sql), NULL, NULL, &ignored))
        store->db->driver->abandon(store->db, ERR_SYSTEM);
}

void store_begin_reading(struct store *store)
{
    group_reads(store, store->db->driver->begin_snapshot);
}

void store_end_reading(struct store *store)
{
    group_reads(store, "ROLLBACK");
}

void store_remember_blob(struct store *store, struct bytes digest, struct bytes body)
{
    if (store->blob_bytes >
        (store->db->driver->is_local ? MOST_LOCAL_BLOB_BYTES : MOST_BLOB_BYTES)) {
        g_hash_table_remove_all(store->blobs);
        store->blob_bytes = 0;
    }
    store->blob_bytes += body.length + BLOB_OVERHEAD;
    g_hash_table_replace(store->blobs, g_bytes_new(digest.data, digest.length),
                         g_bytes_new(body.data, body.length));
}

static enum err_code read_blob(struct store *store, struct bytes digest, struct arena *arena,
                               struct bytes *body, struct err *err)
{
    g_autoptr(GBytes) key = g_bytes_new_static(digest.data, digest.length);
    GBytes *known = g_hash_table_lookup(store->blobs, key);
    if (known) {
        const void *data = g_bytes_get_data(known, &body->length);
        body->data = arena_copy(arena, data, body->length);
        return ERR_NONE;
    }
    enum err_code code = rows_get_record(store->db, RECORD_BLOB, digest, arena, body, err);
    if (!code && !body->data)
        code = err_set(err, ERR_DAMAGED, "the job's script or environment is not in the store");
    store->doubts_blobs |= code == ERR_DAMAGED;
    TRY(code);
    store_remember_blob(store, digest, *body);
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
        TRY(read_blob(store, (struct bytes){hash->data, hash->len}, arena, &body, err));
        *payload_part(payload, part) = (ProtobufCBinaryData){body.length, (uint8_t *)body.data};
    }
    return ERR_NONE;
}

struct loading {
    const struct database *db;
    const struct store_loader *loader;
    uint64_t count;
};

static enum err_code load_record(void *context, const struct datum *row, struct err *err)
{
    struct loading *loading = context;
    loading->count++;
    TRY(rows_check_record(loading->db, row, err));
    return loading->loader->record(loading->loader->context,
                                   (enum record_kind)row[COLUMN_KEY].number, row[COLUMN_NAME].bytes,
                                   row[COLUMN_BODY].bytes, err);
}

static enum err_code check_blob(void *db, const struct datum *row, struct err *err)
{
    return rows_check_record(db, row, err);
}

static enum err_code load_blob(void *context, const struct datum *row, struct err *err)
{
    struct loading *loading = context;
    loading->count++;
    return loading->loader->record(loading->loader->context, RECORD_BLOB, row[0].bytes,
                                   (struct bytes){0}, err);
}

/* A long queue's scripts and environments can come to gigabytes, and only their names are needed.
 */
static enum err_code load_records(struct store *store, const struct store_loader *loader,
                                  struct err *err)
{
    _Static_assert(RECORD_BLOB == 1 && RECORD_FIRST_ARCHIVED == 1000, "the queries must agree");
    static const char some_blobs[] =
        "SELECT " RECORD_COLUMNS " FROM records WHERE kind = 1 LIMIT $1";
    static const char blob_names[] = "SELECT name FROM records WHERE kind = 1";
    static const char others[] =
        "SELECT " RECORD_COLUMNS " FROM records WHERE kind BETWEEN 2 AND 999 ORDER BY kind, name";
    struct database *db = store->db;
    int64_t most = store->doubts_blobs ? INT64_MAX : MOST_BLOBS_CHECKED;
    TRY(database_select(db, STATEMENT(some_blobs, NUMBER(most)), check_blob, db, err));
    struct loading loading = {db, loader};
    TRY(database_select(db, BARE(blob_names), load_blob, &loading, err));
    TRY(database_select(db, BARE(others), load_record, &loading, err));
    return rows_check_count(db, "records", store->ledger.records, loading.count, err);
}

static enum err_code load_job(void *context, const struct datum *row, struct err *err)
{
    struct loading *loading = context;
    loading->count++;
    TRY(rows_check_job(loading->db, row, err));
    return loading->loader->job(loading->loader->context, row[COLUMN_BODY].bytes, err);
}

static enum err_code load_step(void *context, const struct datum *row, struct err *err)
{
    struct loading *loading = context;
    loading->count++;
    AUTO_ARENA struct arena arena = {0};
    Step *step = NULL;
    TRY(rows_read_step(loading->db, row, &arena, &step, err));
    return loading->loader->step(loading->loader->context, step, err);
}

enum err_code store_load(struct store *store, const struct store_loader *loader,
                         struct totals *totals, struct err *err)
{
    TRY(load_records(store, loader, err));
    const struct {
        const char *what;
        const char *query;
        row_fn *load;
        uint64_t expected;
    } tables[] = {
        {"current jobs", LIVE_JOBS_QUERY, load_job, store->ledger.live_jobs},
        {"running steps", "SELECT " STEP_COLUMNS " FROM steps WHERE live = 1 ORDER BY job, id",
         load_step, store->ledger.open_steps},
    };
    struct database *db = store->db;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct loading loading = {db, loader};
        TRY(database_select(db, BARE(tables[i].query), tables[i].load, &loading, err));
        TRY(rows_check_count(db, tables[i].what, tables[i].expected, loading.count, err));
    }
    *totals = store_totals(store);
    if (db->driver->trust)
        db->driver->trust(db);
    return ERR_NONE;
}
