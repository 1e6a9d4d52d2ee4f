/* commit.c - writing changes to the store. */
#include "store/reserve.h"
#include "store/state.h"
#include "store/witness.h"

enum err_code store_seal(struct store *store, enum err_code so_far, struct totals totals,
                         struct err *err)
{
    struct database *db = store->db;
    Ledger ledger = LEDGER__INIT;
    ledger.release = DROVER_VERSION;
    ledger.commits = store->ledger.commits + 1;
    ledger.next_job_id = totals.next_job_id;
    ledger.live_jobs = totals.live_jobs;
    ledger.records = totals.records;
    ledger.open_steps = totals.open_steps;
    if (so_far || summariser_catch_up(store->summariser, db, err) ||
        rows_write_ledger(db, &ledger, err) || db->driver->commit(db, err)) {
        summariser_start_over(store->summariser);
        db->driver->abandon(db, err->code);
        return err->code;
    }
    store->ledger = ledger;
    witness_write(store->witness_fd, (struct witness){ledger.commits, ledger.next_job_id});
    return ERR_NONE;
}

enum err_code store_write(struct store *store, const struct change *change, struct err *err)
{
    summariser_note(store->summariser, change);
    return rows_write(store->db, change, err);
}

static enum err_code write_all(struct store *store, const struct changes *changes, struct err *err)
{
    TRY(store->db->driver->begin(store->db, err));
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        TRY(store_write(store, change, err));
        if (change->kind == CHANGE_PUT_RECORD && change->record_kind == RECORD_BLOB &&
            !store->db->driver->is_local)
            store_remember_blob(store, change->name, change->body);
    }
    return ERR_NONE;
}

enum err_code store_commit(struct store *store, const struct changes *changes, struct err *err)
{
    return store_seal(store, write_all(store, changes, err), changes->totals, err);
}

struct totals store_totals(const struct store *store)
{
    const Ledger *ledger = &store->ledger;
    return (struct totals){ledger->next_job_id, ledger->live_jobs, ledger->records,
                           ledger->open_steps};
}

enum err_code store_probe(struct store *store, struct err *err)
{
    return store_commit(store, &(struct changes){.totals = store_totals(store)}, err);
}

enum err_code store_keep_space(struct store *store, struct err *err)
{
    return store->db->driver->is_local ? reserve_keep(store->folder, err) : ERR_NONE;
}
