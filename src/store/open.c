/* open.c - opening the store, with nothing changed until it is known to be whole. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "model/wire.h"
#include "store/format.h"
#include "store/reserve.h"
#include "store/sqlite_store.h"
#include "store/witness.h"

#define ACCEPT_LOSS_FILE "accept-loss"

static const char *const statement_texts[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [PUT_JOB] = ("INSERT INTO jobs VALUES (?1, 1, ?2, nullif(?3, 0), ?4, ?5, ?6, ?7)"
                 " ON CONFLICT (key) DO UPDATE SET end_ms = ?5, checksum = ?6, body = ?7"),
    [RETIRE_JOB] = "UPDATE jobs SET live = 0 WHERE key = ?1",
    [PUT_STEP] = ("INSERT INTO steps VALUES (?1, ?2, ?3, ?4, ?5)"
                  " ON CONFLICT (job, id) DO UPDATE SET live = ?3, checksum = ?4, body = ?5"),
    [PUT_RECORD] = ("INSERT INTO records VALUES (?1, ?2, ?3, ?4)"
                    " ON CONFLICT (kind, name) DO UPDATE SET checksum = ?3, body = ?4"),
    [DROP_RECORD] = "DELETE FROM records WHERE kind = ?1 AND name = ?2",
    [GET_RECORD] = "SELECT kind, name, checksum, body FROM records WHERE kind = ?1 AND name = ?2",
};

static enum err_code check_nothing_lost(struct store *store, int folder, uint64_t commits,
                                        struct err *err)
{
    struct witness witness = witness_read(store->witness_fd);
    if (witness.commits <= commits || faccessat(folder, ACCEPT_LOSS_FILE, F_OK, 0) == 0)
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED,
                   "the store in %s is damaged: it ends at commit %" PRIu64 ", but %" PRIu64
                   " were made, with jobs up to %" PRIu64 ". It was left as it is. Restore it, or "
                   "create the file " ACCEPT_LOSS_FILE " there to go on without the missing part",
                   store->folder, commits, witness.commits, witness.next_job_id - 1);
}

static enum err_code read_ledger(struct store *store, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct bytes body = {0};
    TRY(store_get_record(store, RECORD_LEDGER, (struct bytes){0}, &arena, &body, err));
    const Ledger *ledger = wire_unpack(&arena, &ledger__descriptor, body.data, body.length);
    if (!ledger)
        return err_set(err, ERR_DAMAGED, "the ledger in %s is damaged", store->folder);
    store->ledger = *ledger;
    store->ledger.base.n_unknown_fields = 0;
    return ERR_NONE;
}

static enum err_code open_database(struct store *store, struct err *err)
{
    TRY(database_open(store->folder, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &store->db, err));
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int version = 0;
    TRY(format_check(store->db, &version, err));
    TRY(database_exec(store->db,
                      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA secure_delete = FAST; PRAGMA cell_size_check = ON;"
                      "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216",
                      err));
    TRY(format_migrate(store->db, version, err));
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        TRY(database_prepare(store->db, statement_texts[i], &store->statements[i], err));
    return read_ledger(store, err);
}

/* So that a new store's folder outlasts a power cut, as SQLite sees to for its files. */
static enum err_code make_folder(const char *folder, struct err *err)
{
    if (mkdir(folder, 0700) < 0)
        return errno == EEXIST ? ERR_NONE : err_sys(err, "cannot create %s", folder);
    AUTO_FREE char *parent_path = xasprintf("%s/..", folder);
    AUTO_CLOSE int parent = open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0 || fsync(parent) < 0)
        return err_sys(err, "cannot sync the folder that holds %s", folder);
    return ERR_NONE;
}

static enum err_code open_checked(struct store *store, struct err *err)
{
    TRY(make_folder(store->folder, err));
    if (reserve_is_needed(store->folder))
        reserve_release(store->folder);
    AUTO_CLOSE int folder = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return err_sys(err, "cannot open %s", store->folder);
    store->witness_fd = openat(folder, WITNESS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->witness_fd < 0)
        return err_sys(err, "cannot open %s/" WITNESS_FILE, store->folder);

    /* SQLite would start an empty database afresh, and delete its log. */
    struct stat status;
    if (fstatat(folder, DATABASE_FILE, &status, 0) < 0 || status.st_size <= 1)
        TRY(check_nothing_lost(store, folder, 0, err));
    TRY(open_database(store, err));
    TRY(check_nothing_lost(store, folder, store->ledger.commits, err));

    struct witness witness = witness_read(store->witness_fd);
    if (witness.commits > store->ledger.commits) {
        log_warning("going on without %" PRIu64 " lost commits, as " ACCEPT_LOSS_FILE " asks",
                    witness.commits - store->ledger.commits);
        store->ledger.next_job_id = witness.next_job_id;
        TRY(store_probe(store, err));
    }
    unlinkat(folder, ACCEPT_LOSS_FILE, 0);
    return ERR_NONE;
}

enum err_code store_open(const char *folder, struct store **store, struct err *err)
{
    struct store *opened = xmalloc(sizeof *opened);
    *opened = (struct store){.folder = xstrdup(folder), .witness_fd = -1, .ledger = LEDGER__INIT};
    enum err_code code = open_checked(opened, err);
    if (code)
        store_close(opened);
    else
        *store = opened;
    return code;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->db);
    io_close(&store->witness_fd);
    free(store->folder);
    free(store);
}
