/* open.c - opening the store, with nothing changed until it is known to be whole. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "store/removal.h"
#include "store/reserve.h"
#include "store/state.h"
#include "store/witness.h"

#define ACCEPT_LOSS_FILE "accept-loss"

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

/* So that a new store's folder outlasts a power cut, as SQLite sees to for its files. */
static enum err_code make_folder(const char *folder, struct err *err)
{
    if (mkdir(folder, 0700) < 0)
        return errno == EEXIST ? ERR_NONE : err_sys(err, "cannot create %s", folder);
    AUTO_FREE char *parent_path = xasprintf("%s/..", folder);
    return io_sync_folder(parent_path, err);
}

/* Before the database is opened, since SQLite would start an empty one afresh, and delete its log.
 */
static enum err_code check_file(struct store *store, int folder, struct err *err)
{
    struct stat status;
    if (fstatat(folder, STORE_SQLITE_FILE, &status, 0) == 0 && status.st_size > 1)
        return ERR_NONE;
    return check_nothing_lost(store, folder, 0, err);
}

static enum err_code heed_witness(struct store *store, int folder, struct err *err)
{
    TRY(check_nothing_lost(store, folder, store->ledger.commits, err));
    struct witness witness = witness_read(store->witness_fd);
    if (witness.commits > store->ledger.commits) {
        log_warning("going on without %" PRIu64 " lost commits, as " ACCEPT_LOSS_FILE " asks",
                    witness.commits - store->ledger.commits);
        store->ledger.next_job_id = GREATER(store->ledger.next_job_id, witness.next_job_id);
        TRY(store_probe(store, err));
    }
    unlinkat(folder, ACCEPT_LOSS_FILE, 0);
    return ERR_NONE;
}

static enum err_code open_checked(struct store *store, const struct store_place *place, bool afresh,
                                  struct err *err)
{
    const struct driver *driver = database_driver(place);
    TRY(make_folder(store->folder, err));
    if (reserve_is_needed(store->folder))
        reserve_release(store->folder);
    AUTO_CLOSE int folder = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return err_sys(err, "cannot open %s", store->folder);
    store->witness_fd = openat(folder, driver->witness_file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->witness_fd < 0)
        return err_sys(err, "cannot open %s/%s", store->folder, driver->witness_file);
    if (driver->is_local && !afresh)
        TRY(check_file(store, folder, err));
    TRY(database_open(place, DATABASE_WRITE, &store->db, err));
    TRY(rows_get_ledger(store->db, &store->ledger, err));
    if (afresh)
        return ERR_NONE;
    TRY(removal_check(store, err));
    TRY(summariser_resume(store->summariser, store->db, err));
    return heed_witness(store, folder, err);
}

static enum err_code open_store(const struct store_place *place, bool afresh, struct store **store,
                                struct err *err)
{
    struct store *opened = xmalloc(sizeof *opened);
    *opened = (struct store){xstrdup(place->folder), .witness_fd = -1, .ledger = LEDGER__INIT,
                             .summariser = summariser_new()};
    opened->blobs = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_bytes_unref);
    enum err_code code = open_checked(opened, place, afresh, err);
    if (code)
        store_close(opened);
    else
        *store = opened;
    return code;
}

enum err_code store_open(const struct store_place *place, struct store **store, struct err *err)
{
    return open_store(place, false, store, err);
}

enum err_code store_open_afresh(const struct store_place *place, struct store **store,
                                struct err *err)
{
    return open_store(place, true, store, err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    database_close(&store->db);
    g_hash_table_destroy(store->blobs);
    summariser_free(store->summariser);
    io_close(&store->witness_fd);
    free(store->folder);
    free(store);
}
