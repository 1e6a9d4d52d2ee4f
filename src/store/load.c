/* load.c - reading the store back, with every record checked and counted. */
#include "store/state.h"

enum {
    MOST_BLOB_BYTES = 64 << 20,
    BLOB_OVERHEAD = 256,
};

enum err_code store_read_record(struct store *store, enum record_kind kind, struct bytes name,
                                struct arena *arena, struct bytes *body, struct err *err)
{
    return rows_get_record(store->db, kind, name, arena, body, err);
}

void store_remember_blob(struct store *store, struct bytes digest, struct bytes body)
{
    if (!store->blobs)
        return;
    if (store->blob_bytes > MOST_BLOB_BYTES) {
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
    GBytes *known = store->blobs ? g_hash_table_lookup(store->blobs, key) : NULL;
    if (known) {
        const void *data = g_bytes_get_data(known, &body->length);
        body->data = arena_copy(arena, data, body->length);
        return ERR_NONE;
    }
    TRY(rows_get_record(store->db, RECORD_BLOB, digest, arena, body, err));
    if (!body->data)
        return err_set(err, ERR_DAMAGED, "the job's script or environment is not in the store");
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
    _Static_assert(RECORD_FIRST_ARCHIVED == 1000, "the first query must stop short of it");
    const struct {
        const char *what;
        const char *query;
        row_fn *load;
        uint64_t expected;
    } tables[] = {
        {"records",
         "SELECT " RECORD_COLUMNS " FROM records WHERE kind BETWEEN 1 AND 999 ORDER BY kind, name",
         load_record, store->ledger.records},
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
