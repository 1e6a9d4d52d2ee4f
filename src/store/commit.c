/* commit.c - writing changes to the store. */
#include "model/wire.h"
#include "store/reserve.h"
#include "store/sqlite_store.h"
#include "store/witness.h"

static enum err_code run(struct store *store, enum statement which, struct err *err)
{
    AUTO_RESET sqlite3_stmt *statement = store->statements[which];
    return database_step(statement, NULL, err);
}

static void bind_job(sqlite3_stmt *statement, const struct change *change)
{
    const struct job_key *job = &change->job;
    int64_t key = database_job_key(job->id, job->attempt);
    sqlite3_bind_int64(statement, 1, key);
    if (change->kind != CHANGE_PUT_JOB)
        return;
    sqlite3_bind_int64(statement, 2, job->uid);
    sqlite3_bind_int64(statement, 3, (int64_t)job->array_id);
    sqlite3_bind_int64(statement, 4, job->submit_ms);
    sqlite3_bind_int64(statement, 5, job->end_ms ? job->end_ms : INT64_MAX);
    sqlite3_bind_int64(statement, 6, database_checksum(key, (struct bytes){0}, change->body));
    database_bind_bytes(statement, 7, change->body);
}

static void bind_step(sqlite3_stmt *statement, const struct change *change)
{
    int64_t key = database_job_key(change->job.id, change->job.attempt);
    sqlite3_bind_int64(statement, 1, key);
    sqlite3_bind_int64(statement, 2, change->step);
    sqlite3_bind_int(statement, 3, change->job.end_ms == 0);
    sqlite3_bind_int64(statement, 4, database_checksum(key, (struct bytes){0}, change->body));
    database_bind_bytes(statement, 5, change->body);
}

static void bind_record(sqlite3_stmt *statement, const struct change *change)
{
    sqlite3_bind_int(statement, 1, change->record_kind);
    database_bind_bytes(statement, 2, change->name);
    if (change->kind != CHANGE_PUT_RECORD)
        return;
    sqlite3_bind_int64(statement, 3,
                       database_checksum(change->record_kind, change->name, change->body));
    database_bind_bytes(statement, 4, change->body);
}

static enum err_code write_change(struct store *store, const struct change *change, struct err *err)
{
    static const struct {
        enum statement statement;
        void (*bind)(sqlite3_stmt *statement, const struct change *change);
    } kinds[] = {
        [CHANGE_PUT_JOB] = {PUT_JOB, bind_job},
        [CHANGE_RETIRE_JOB] = {RETIRE_JOB, bind_job},
        [CHANGE_PUT_RECORD] = {PUT_RECORD, bind_record},
        [CHANGE_DROP_RECORD] = {DROP_RECORD, bind_record},
        [CHANGE_PUT_STEP] = {PUT_STEP, bind_step},
    };
    kinds[change->kind].bind(store->statements[kinds[change->kind].statement], change);
    return run(store, kinds[change->kind].statement, err);
}

static enum err_code write_all(struct store *store, const struct changes *changes,
                               const Ledger *ledger, struct err *err)
{
    TRY(run(store, BEGIN, err));
    for (size_t i = 0; i < changes->count; i++)
        TRY(write_change(store, &changes->items[i], err));
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, ledger);
    struct change entry = {CHANGE_PUT_RECORD, RECORD_LEDGER, .body = {packed.data, packed.len}};
    TRY(write_change(store, &entry, err));
    return run(store, COMMIT, err);
}

enum err_code store_commit(struct store *store, const struct changes *changes, struct err *err)
{
    Ledger ledger = LEDGER__INIT;
    ledger.commits = store->ledger.commits + 1;
    ledger.next_job_id = changes->totals.next_job_id;
    ledger.live_jobs = changes->totals.live_jobs;
    ledger.records = changes->totals.records;
    ledger.open_steps = changes->totals.open_steps;
    enum err_code code = write_all(store, changes, &ledger, err);
    if (!code) {
        store->ledger = ledger;
        witness_write(store->witness_fd, (struct witness){ledger.commits, ledger.next_job_id});
        return ERR_NONE;
    }
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    if (code == ERR_DISK_FULL) {
        reserve_release(store->folder);
        /* The log can then be written again from its start, in the space that it already has. */
        sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    }
    return code;
}

enum err_code store_probe(struct store *store, struct err *err)
{
    const Ledger *ledger = &store->ledger;
    struct changes nothing = {
        .totals = {ledger->next_job_id, ledger->live_jobs, ledger->records, ledger->open_steps}};
    return store_commit(store, &nothing, err);
}

enum err_code store_keep_space(struct store *store, struct err *err)
{
    return reserve_keep(store->folder, err);
}
