/* transfer_fill.c - an empty store, filled in one transaction. */
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "model/wire.h"
#include "store/state.h"
#include "store/transfer.h"
#include "store/witness.h"

enum {
    CHANGES_BETWEEN_SUMMARIES = 4096
};

struct transfer_fill {
    struct store *store;
    uint64_t changes;
};

static enum err_code check_empty(struct database *db, struct err *err)
{
    static const char sql[] = "SELECT 1 WHERE EXISTS (SELECT 1 FROM records WHERE kind > 0)"
                              " OR EXISTS (SELECT 1 FROM jobs)";
    int64_t is_used = 0;
    TRY(database_number(db, BARE(sql), &is_used, err));
    return is_used ? err_set(err, ERR_EXISTS, "%s holds a store already", db->name) : ERR_NONE;
}

enum err_code transfer_check_empty(const struct store_place *place, struct err *err)
{
    AUTO_DATABASE struct database *db = NULL;
    TRY(database_open(place, DATABASE_READ, &db, err));
    return check_empty(db, err);
}

uint64_t transfer_remembered_next_id(const char *folder)
{
    const struct driver *drivers[] = {&sqlite_driver, &postgres_driver};
    uint64_t next_id = 0;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, drivers[i]->witness_file);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        uint64_t seen = fd < 0 ? 0 : witness_read(fd).next_job_id;
        next_id = GREATER(next_id, seen);
    }
    return next_id;
}

void transfer_forget_commits(const struct store_place *place)
{
    AUTO_FREE char *path = xasprintf("%s/%s", place->folder, database_driver(place)->witness_file);
    unlink(path);
}

enum err_code transfer_fill_open(const struct store_place *place, struct transfer_fill **fill,
                                 struct err *err)
{
    struct store *store = NULL;
    TRY(store_open_afresh(place, &store, err));
    if (store->db->driver->begin(store->db, err) || check_empty(store->db, err)) {
        store_close(store);
        return err->code;
    }
    *fill = xcalloc(1, sizeof **fill);
    (*fill)->store = store;
    return ERR_NONE;
}

/* A file keeps only a part of a job's key. */
static enum err_code complete_key(struct change *change, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Job *job = wire_unpack(&arena, &job__descriptor, change->body.data, change->body.length);
    if (!job || !rows_job_is_sound(job))
        return err_set(err, ERR_DAMAGED, "the record of a job is malformed");
    change->job = changes_job_key(job);
    return ERR_NONE;
}

enum err_code transfer_fill_add(void *context, const struct change *change, struct err *err)
{
    struct transfer_fill *fill = context;
    struct store *store = fill->store;
    struct change whole = *change;
    if (whole.kind == CHANGE_PUT_JOB)
        TRY(complete_key(&whole, err));
    TRY(store_write(store, &whole, err));
    return ++fill->changes % CHANGES_BETWEEN_SUMMARIES
               ? ERR_NONE
               : summariser_catch_up(store->summariser, store->db, err);
}

enum err_code transfer_fill_promise(struct transfer_fill *fill, uint64_t next_job_id,
                                    struct err *err)
{
    const struct store *store = fill->store;
    witness_write(store->witness_fd, (struct witness){store->ledger.commits + 1, next_job_id});
    if (fsync(store->witness_fd) < 0)
        return err_sys(err, "cannot write in %s", store->folder);
    return io_sync_folder(store->folder, err);
}

static enum err_code take_totals(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct totals *totals = context;
    uint64_t last_id = rows_key_id(row[0].number);
    *totals = (struct totals){GREATER(totals->next_job_id, last_id + 1), (uint64_t)row[1].number,
                              (uint64_t)row[2].number, (uint64_t)row[3].number};
    return ERR_NONE;
}

enum err_code transfer_fill_finish(struct transfer_fill *fill, uint64_t next_job_id,
                                   struct err *err)
{
    static const char sql[] = "SELECT (SELECT max(key) FROM jobs), "
                              " (SELECT count(*) FROM loose_jobs WHERE stage < " STAGE_RETIRED "),"
                              " (SELECT count(*) FROM records WHERE kind BETWEEN 1 AND 999),"
                              " (SELECT count(*) FROM steps WHERE live = 1)";
    struct database *db = fill->store->db;
    struct totals totals = {next_job_id};
    enum err_code counted = database_select(db, BARE(sql), take_totals, &totals, err);
    TRY(store_seal(fill->store, counted, totals, err));
    if (db->driver->trust)
        db->driver->trust(db);
    return ERR_NONE;
}

void transfer_fill_close(struct transfer_fill *fill)
{
    if (!fill)
        return;
    store_close(fill->store);
    free(fill);
}
