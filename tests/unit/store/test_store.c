#include <endian.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "base/clock.h"
#include "model/wire.h"
#include "postgres_server.h"
#include "store/archive.h"
#include "store/history.h"
#include "store/lease.h"
#include "store/store.h"
#include "store/transfer.h"
#include "unit.h"

enum {
    COMMITS = 4,
    OFFSETS = 48,
};

static const char *const files[] = {"drover.db",     "drover.db-wal", "last-commit",
                                    "drover.db-shm", "accept-loss",   "last-commit-postgresql"};
enum {
    DATABASE,
    LOG,
    WITNESS,
    KEPT_FILES,
    ACCEPT_LOSS = 4
};

static const ListHistory all_jobs = LIST_HISTORY__INIT;
static const struct history_wish everything = {&all_jobs};

static char *folder;
static struct store_place place;

static void empty_folder(void)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i], NULL);
        g_remove(path);
    }
    if (place.database)
        postgres_server_run("DROP SCHEMA IF EXISTS drover CASCADE");
}

static GBytes *read_file(size_t file)
{
    g_autofree char *path = g_build_filename(folder, files[file], NULL);
    char *data = NULL;
    gsize length = 0;
    g_file_get_contents(path, &data, &length, NULL);
    return g_bytes_new_take(data, length);
}

static void write_file(size_t file, const void *data, size_t length)
{
    g_autofree char *path = g_build_filename(folder, files[file], NULL);
    g_remove(path);
    assert_true(
        g_file_set_contents_full(path, data, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static Job *new_job(uint64_t id, struct arena *arena)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->id = id;
    job->owner = wire_new(arena, &owner__descriptor);
    job->request = wire_new(arena, &job_request__descriptor);
    job->request->name = "it's \"x\";\n--";
    Resources *resources = job->request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, wire_new(arena, &chunk__descriptor));
    return job;
}

/* Commit N adds job N and a record. */
static enum err_code commit(struct store *store, uint64_t id, struct err *err)
{
    struct changes changes = {.totals = {id + 1, id, id}};
    changes_put_job(&changes, new_job(id, &changes.arena));
    changes_put_bytes(&changes, RECORD_BLOB, (struct bytes){&id, sizeof id},
                      (struct bytes){"body", 4});
    enum err_code code = store_commit(store, &changes, err);
    changes_free(&changes);
    return code;
}

static enum err_code check_record(UNUSED void *context, enum record_kind kind, struct bytes name,
                                  UNUSED struct bytes body, UNUSED struct err *err)
{
    assert_int_equal(kind, RECORD_BLOB);
    assert_int_equal(name.length, sizeof(uint64_t));
    return ERR_NONE;
}

static enum err_code check_job(void *count, struct bytes packed, UNUSED struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Job *job = wire_unpack(&arena, &job__descriptor, packed.data, packed.length);
    /* A gap is found only at the end of the load, so here it just spoils the count. */
    if (job->id != ++*(uint64_t *)count)
        *(uint64_t *)count += 1000000;
    assert_string_equal(job->request->name, new_job(0, &arena)->request->name);
    return ERR_NONE;
}

static enum err_code check_step(UNUSED void *context, const Step *step, UNUSED struct err *err)
{
    assert_int_equal(step->state, JOB_STATE__RUNNING);
    return ERR_NONE;
}

static enum err_code load(uint64_t *jobs, struct totals *totals, struct err *err)
{
    struct store *store = NULL;
    *jobs = 0;
    TRY(store_open(&place, &store, err));
    enum err_code code = store_load(
        store, &(struct store_loader){check_record, check_job, jobs, check_step}, totals, err);
    store_close(store);
    return code;
}

static uint64_t count_jobs(void)
{
    uint64_t jobs = 0;
    struct totals totals = {0};
    assert_succeeds(load(&jobs, &totals, &err));
    assert_int_equal(totals.live_jobs, jobs);
    return jobs;
}

/* Since it was never loaded, closing it leaves the commits in the log, as a crash does. */
static struct store *new_store(uint64_t commits)
{
    empty_folder();
    struct store *store = NULL;
    assert_succeeds(store_open(&place, &store, &err));
    for (uint64_t id = 1; id <= commits; id++)
        assert_succeeds(commit(store, id, &err));
    return store;
}

TEST(a_retired_job_is_history_and_is_not_loaded)
{
    struct store *store = new_store(COMMITS);
    struct changes changes = {.totals = {COMMITS + 1, COMMITS - 1, COMMITS}};
    changes_retire_job(&changes, new_job(COMMITS, &changes.arena));
    assert_succeeds(store_commit(store, &changes, &err));
    store_close(store);
    assert_int_equal(count_jobs(), COMMITS - 1);

    struct history *history = NULL;
    assert_succeeds(history_open(&place, everything, &history, &err));
    for (uint64_t id = 1; id <= COMMITS + 1; id++) {
        Job *job = NULL;
        assert_succeeds(history_next(history, &changes.arena, &job, &err));
        assert_int_equal(job ? job->id : COMMITS + 1, id);
    }
    history_close(history);
    changes_free(&changes);
}

static void run_sql(const char *sql)
{
    if (place.database) {
        postgres_server_run(sql); /* its user's name is the schema's, so that is searched */
        return;
    }
    g_autofree char *path = g_build_filename(folder, files[DATABASE], NULL);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

/* Job 2 has three steps, and the one in the middle still runs. */
static void store_steps(void)
{
    struct store *store = new_store(COMMITS);
    struct changes changes = {.totals = {COMMITS + 1, COMMITS, COMMITS, 1}};
    for (uint32_t i = 0; i < 6; i++) {
        Step *step = wire_new(&changes.arena, &step__descriptor);
        step->request = wire_new(&changes.arena, &step_request__descriptor);
        step->job_id = 2;
        step->id = i % 3;
        step->state = i < 3 || step->id == 1 ? JOB_STATE__RUNNING : JOB_STATE__COMPLETED;
        step->end_ms = 5;
        changes_put_step(&changes, step);
    }
    assert_succeeds(store_commit(store, &changes, &err));
    store_close(store);
    changes_free(&changes);
}

TEST(open_steps_are_loaded_and_all_are_history)
{
    store_steps();
    struct totals totals = {0};
    assert_succeeds(load(&(uint64_t){0}, &totals, &err));
    assert_int_equal(totals.open_steps, 1);

    AUTO_ARENA struct arena arena = {0};
    struct history *history = NULL;
    assert_succeeds(history_open(&place, everything, &history, &err));
    for (uint64_t id = 1; id <= COMMITS; id++) {
        assert_succeeds(history_next(history, &arena, &(Job *){NULL}, &err));
        uint32_t count = 0;
        for (Step *step = NULL;; count++) {
            assert_succeeds(history_next_step(history, &arena, &step, &err));
            if (!step)
                break;
            assert_int_equal(step->id, count);
        }
        assert_int_equal(count, id == 2 ? 3 : 0);
    }
    history_close(history);
}

TEST(an_altered_or_missing_step_is_noticed)
{
    static const char *const rows[][2] = {
        {"DELETE FROM steps WHERE live = 1", "should hold 1 running steps"},
        {"UPDATE steps SET body = substr(body, 2)", "a step of job 2 was altered"},
        {"UPDATE steps SET id = 7 WHERE live = 1", "a step of job 2 was altered"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        store_steps();
        run_sql(rows[i][0]);
        assert_fails(load(&(uint64_t){0}, &(struct totals){0}, &err), ERR_DAMAGED, rows[i][1]);
    }
}

TEST(a_newer_foreign_or_edited_store_is_refused_untouched)
{
    static const struct {
        const char *sql;
        enum err_code code;
        const char *words;
        const char *for_postgres; /* if it differs; empty if there is none */
    } rows[] = {
        {"PRAGMA user_version = 999", ERR_UNSUPPORTED, "format version 999",
         "UPDATE fence SET version = 999"},
        {"PRAGMA application_id = 1", ERR_DAMAGED, "is not Drover's", ""},
        {"DELETE FROM jobs WHERE key = (SELECT max(key) FROM jobs)", ERR_DAMAGED, "should hold 4"},
        {"UPDATE jobs SET body = substr(body, 2)", ERR_DAMAGED, "job 1 was altered"},
        {"DELETE FROM records WHERE kind = 0", ERR_DAMAGED, "but 4 were made"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *sql =
            place.database && rows[i].for_postgres ? rows[i].for_postgres : rows[i].sql;
        if (!*sql)
            continue;
        store_close(new_store(COMMITS));
        run_sql(sql);
        g_autoptr(GBytes) before = read_file(DATABASE);
        assert_fails(load(&(uint64_t){0}, &(struct totals){0}, &err), rows[i].code, rows[i].words);
        g_autoptr(GBytes) after = read_file(DATABASE);
        assert_true(g_bytes_equal(before, after));
    }
}

TEST(a_database_of_version_zero_is_migrated)
{
    empty_folder();
    run_sql("VACUUM");
    assert_int_equal(count_jobs(), 0);
    run_sql("SELECT key FROM jobs");
}

/* Gives how many of the damaged copies were refused. */
static size_t damage_all_over(size_t file, bool cut)
{
    GBytes *whole[KEPT_FILES];
    for (size_t i = 0; i < KEPT_FILES; i++)
        whole[i] = read_file(i);
    size_t size = g_bytes_get_size(whole[file]);
    size_t refused = 0;
    bool everywhere = getenv("DROVER_TEST_RUNS") || file == WITNESS;
    for (size_t step = 0; step < (everywhere ? size : OFFSETS); step++) {
        /* SQLite fills a page from its end. */
        size_t offset = everywhere ? step : size - 1 - size * step / OFFSETS / 2048 * 2048 - step;
        empty_folder();
        for (size_t i = 0; i < KEPT_FILES; i++) {
            gsize length = g_bytes_get_size(whole[i]);
            g_autofree uint8_t *data = g_memdup2(g_bytes_get_data(whole[i], NULL), length);
            if (i == file)
                data[offset] ^= 0x5a;
            write_file(i, data, i == file && cut ? offset : length);
        }
        uint64_t jobs = 0;
        struct err err;
        if (load(&jobs, &(struct totals){0}, &err))
            refused++;
        else if (jobs != COMMITS)
            fail_msg("%s, %s at %zu, lost jobs", files[file], cut ? "cut" : "altered", offset);
    }
    if (everywhere)
        print_message("%s: %zu of %zu refused\n", files[file], refused, size);
    for (size_t i = 0; i < KEPT_FILES; i++)
        g_bytes_unref(whole[i]);
    return refused;
}

TEST(damaged_files_load_whole_or_not_at_all)
{
    for (size_t file = DATABASE; file <= WITNESS; file++) {
        for (int cut = 0; cut <= 1; cut++) {
            store_close(new_store(COMMITS));
            if (file == DATABASE)
                count_jobs(); /* which folds the log in */
            assert_true(damage_all_over(file, cut) > 0 || file == WITNESS);
        }
    }
}

TEST(an_accepted_loss_reuses_no_id)
{
    store_close(new_store(COMMITS));
    g_autoptr(GBytes) log = read_file(LOG);
    write_file(LOG, g_bytes_get_data(log, NULL), g_bytes_get_size(log) - 1);
    uint64_t jobs = 0;
    struct totals totals = {0};
    assert_fails(load(&jobs, &totals, &err), ERR_DAMAGED, "accept-loss");
    write_file(ACCEPT_LOSS, "", 0);
    assert_succeeds(load(&jobs, &totals, &err));
    assert_int_equal(jobs, COMMITS - 1);
    assert_int_equal(totals.next_job_id, COMMITS + 1);
}

/* SQLite's own file system, but with one write or sync of the log made to fail. */
static struct {
    sqlite3_vfs vfs;
    sqlite3_vfs *real;
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real_methods;
    int countdown;
} faulty;

static int faulty_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    if (--faulty.countdown == 0)
        return SQLITE_FULL;
    return faulty.real_methods->xWrite(file, bytes, length, offset);
}

static int faulty_sync(sqlite3_file *file, int flags)
{
    return --faulty.countdown == 0 ? SQLITE_IOERR_FSYNC : faulty.real_methods->xSync(file, flags);
}

static int faulty_open(UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                       int *given)
{
    int result = faulty.real->xOpen(faulty.real, name, file, flags, given);
    if (result == SQLITE_OK && flags & SQLITE_OPEN_WAL) {
        faulty.real_methods = file->pMethods;
        faulty.methods = *file->pMethods;
        faulty.methods.xWrite = faulty_write;
        faulty.methods.xSync = faulty_sync;
        file->pMethods = &faulty.methods;
    }
    return result;
}

static void use_faulty_files(void)
{
    faulty.real = sqlite3_vfs_find(NULL);
    faulty.vfs = *faulty.real;
    faulty.vfs.zName = "faulty";
    faulty.vfs.xOpen = faulty_open;
    sqlite3_vfs_register(&faulty.vfs, true);
}

TEST(what_a_dead_writer_left_in_the_log_is_synced_before_it_counts)
{
    store_close(new_store(1));
    use_faulty_files();
    faulty.countdown = 1;
    struct store *store = NULL;
    assert_fails(store_open(&place, &store, &err), ERR_SYSTEM, "cannot sync the log");
    sqlite3_vfs_unregister(&faulty.vfs);
}

TEST(a_commit_is_one_write_and_a_sync_unless_it_is_large)
{
    use_faulty_files();
    struct store *store = new_store(1);
    faulty.countdown = 0;
    assert_succeeds(commit(store, 2, &err));
    assert_int_equal(faulty.countdown, -2);

    /* It is too much for SQLite's cache, so pages are written early, and then once more. */
    struct changes changes = {.totals = {3, 2, 2}};
    struct bytes large = {arena_alloc(&changes.arena, 24 << 20), 24 << 20};
    changes_put_bytes(&changes, RECORD_NOTICE, (struct bytes){"n", 1}, large);
    large.data = memset(arena_alloc(&changes.arena, large.length), 'x', large.length);
    changes_put_bytes(&changes, RECORD_NOTICE, (struct bytes){"n", 1}, large);
    assert_succeeds(store_commit(store, &changes, &err));
    store_close(store);
    assert_succeeds(store_open(&place, &store, &err));
    struct bytes found = {0};
    assert_succeeds(store_read_record(store, RECORD_NOTICE, (struct bytes){"n", 1}, &changes.arena,
                                      &found, &err));
    assert_int_equal(found.length, large.length);
    assert_memory_equal(found.data, large.data, large.length);
    changes_free(&changes);
    store_close(store);
    sqlite3_vfs_unregister(&faulty.vfs);
}

TEST(each_failed_write_or_sync_refuses_the_commit_and_spoils_nothing)
{
    use_faulty_files();
    enum err_code last_failure = ERR_NONE;
    for (int nth = 1;; nth++) {
        struct store *store = new_store(1);
        faulty.countdown = nth;
        struct err failure;
        enum err_code code = commit(store, 2, &failure);
        assert_int_equal(code != ERR_NONE, faulty.countdown <= 0);
        faulty.countdown = 0;
        assert_succeeds(store_probe(store, &err));
        store_close(store);
        assert_int_equal(count_jobs(), code ? 1 : 2);
        if (!code)
            break;
        assert_true(nth > 1 || code == ERR_DISK_FULL);
        last_failure = code;
    }
    assert_int_equal(last_failure, ERR_SYSTEM); /* a commit ends with its sync */
    sqlite3_vfs_unregister(&faulty.vfs);
}

static enum err_code describe(void *text, const struct change *change, UNUSED struct err *err)
{
    const struct job_key *job = &change->job;
    buf_printf(text, "%d %d %zu %zu %u %u %d %u\n", change->kind, change->record_kind,
               change->name.length, change->body.length, (unsigned)job->id, job->attempt,
               job->end_ms != 0, change->step);
    return ERR_NONE;
}

static void copy_store(const struct store_place *from, const struct store_place *to, bool finishes)
{
    struct transfer_fill *fill = NULL;
    struct totals totals = {0};
    assert_succeeds(transfer_fill_open(to, &fill, &err));
    assert_succeeds(transfer_dump(from, transfer_fill_add, fill, &totals, &err));
    if (finishes)
        assert_succeeds(transfer_fill_finish(fill, totals.next_job_id, &err));
    transfer_fill_close(fill);
}

TEST(a_store_goes_to_sqlite_and_back_whole)
{
    store_steps();
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    struct totals totals = {0};
    assert_succeeds(transfer_dump(&place, describe, &before, &totals, &err));
    assert_contains(buf_text(&before), " 2 0 1 2\n");
    assert_fails(transfer_fill_open(&place, &(struct transfer_fill *){NULL}, &err), ERR_EXISTS,
                 "holds a store already");

    struct store_place other = {g_dir_make_tmp("drover-store-XXXXXX", NULL)};
    copy_store(&place, &other, true);
    empty_folder();
    copy_store(&other, &place, false);
    assert_int_equal(count_jobs(), 0);
    copy_store(&other, &place, true);
    assert_int_equal(count_jobs(), COMMITS);
    assert_succeeds(transfer_dump(&place, describe, &after, &totals, &err));
    assert_string_equal(buf_text(&after), buf_text(&before));
    assert_int_equal(totals.next_job_id, COMMITS + 1);
    assert_int_equal(totals.open_steps, 1);

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        g_autofree char *path = g_build_filename(other.folder, files[i], NULL);
        g_remove(path);
    }
    assert_int_equal(g_rmdir(other.folder), 0);
    g_free((char *)other.folder);
}

static enum err_code commit_meanwhile(void *context, const struct change *change, struct err *err)
{
    struct store **store = context;
    assert_true(change->job.id <= COMMITS);
    if (*store)
        TRY(commit(*store, COMMITS + 1, err));
    store_close(g_steal_pointer(store));
    return ERR_NONE;
}

TEST(a_dump_is_of_one_instant)
{
    struct store *store = new_store(COMMITS);
    struct totals totals = {0};
    assert_succeeds(transfer_dump(&place, commit_meanwhile, &store, &totals, &err));
    assert_int_equal(totals.live_jobs, COMMITS);
    assert_int_equal(count_jobs(), COMMITS + 1);
}

static bool count_down(void *next, struct bytes name, UNUSED struct bytes body)
{
    uint64_t expected = htobe64((*(uint64_t *)next)--);
    assert_memory_equal(name.data, &expected, sizeof expected);
    return true;
}

/* More than a pipeline takes at once, and than a page of history or of the archive holds. */
TEST(a_large_commit_is_read_back_in_order)
{
    enum {
        MANY = 1500,
        STEPS = 100,
    };
    struct store *store = new_store(0);
    struct changes changes = {.totals = {MANY + 1, MANY}};
    for (uint64_t id = 1; id <= MANY; id++) {
        Job *job = new_job(id, &changes.arena);
        job->owner->uid = UINT32_MAX - id % 7;
        changes_put_job(&changes, job);
        changes_put_job(&changes, job);
        uint64_t name = htobe64(id);
        changes_put_bytes(&changes, RECORD_NOTICE, (struct bytes){&name, sizeof name},
                          (struct bytes){0});
    }
    for (uint32_t id = 0; id < STEPS; id++) {
        Step *step = wire_new(&changes.arena, &step__descriptor);
        step->request = wire_new(&changes.arena, &step_request__descriptor);
        step->job_id = MANY;
        step->id = id;
        changes_put_step(&changes, step);
    }
    assert_succeeds(store_commit(store, &changes, &err));
    store_close(store);

    uint64_t next = MANY;
    struct archive_range all = {RECORD_NOTICE, .before = {"\xff", 1}};
    assert_succeeds(archive_read(&place, all, count_down, &next, &err));
    assert_int_equal(next, 0);

    struct history *history = NULL;
    assert_succeeds(history_open(&place, everything, &history, &err));
    for (uint64_t id = 1; id <= MANY; id++) {
        Job *job = NULL;
        if (id % 499 == 0)
            history_rest(history);
        assert_succeeds(history_next(history, &changes.arena, &job, &err));
        assert_int_equal(job->id, id);
    }
    for (uint32_t id = 0; id <= STEPS; id++) {
        Step *step = NULL;
        assert_succeeds(history_next_step(history, &changes.arena, &step, &err));
        assert_int_equal(step ? step->id : STEPS, id);
    }
    history_close(history);
    changes_free(&changes);
}

TEST(a_writer_of_an_earlier_epoch_commits_nothing)
{
    struct store *store = new_store(1);
    run_sql("UPDATE fence SET epoch = epoch + 1; UPDATE lease SET epoch = epoch + 1");
    assert_fails(commit(store, 2, &err), ERR_TRY_LATER, "another controller has taken over");
    store_close(store);
    assert_int_equal(count_jobs(), 1);
}

TEST(a_writer_that_is_stuck_in_a_transaction_is_ousted)
{
    empty_folder();
    struct transfer_fill *stuck = NULL;
    assert_succeeds(transfer_fill_open(&place, &stuck, &err));
    struct store *store = NULL;
    assert_succeeds(store_open(&place, &store, &err));
    assert_succeeds(commit(store, 1, &err));
    assert_int_not_equal(transfer_fill_finish(stuck, 9, &(struct err){0}), ERR_NONE);
    transfer_fill_close(stuck);
    store_close(store);
    assert_int_equal(count_jobs(), 1);
}

TEST(a_commit_that_is_cut_short_has_an_unknown_outcome_and_is_the_last)
{
    struct store *store = new_store(1);
    run_sql("CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS"
            " 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END';"
            "CREATE CONSTRAINT TRIGGER die AFTER INSERT ON jobs INITIALLY DEFERRED"
            " FOR EACH ROW EXECUTE FUNCTION die()");
    assert_fails(commit(store, 2, &err), ERR_OUTCOME_UNKNOWN, "is away");
    assert_fails(store_probe(store, &err), ERR_TRY_LATER, "is away");
    store_close(store);
    assert_int_equal(count_jobs(), 1);
}

/* A term can end at any time on a busy machine, so one that has is given up for another. */
static int64_t await_term(struct lease *lease)
{
    for (int64_t deadline_ms = clock_steady_ms() + 120000;; clock_sleep_ms(10)) {
        struct lease_view view;
        lease_look(lease, &view);
        if (view.is_held && store_term_lasts(lease_term(lease)))
            return lease_term(lease)->epoch;
        if (view.is_held)
            lease_resign(lease);
        assert_true(clock_steady_ms() < deadline_ms);
    }
}

TEST(a_lease_is_taken_only_once_it_has_expired)
{
    store_close(new_store(1));
    run_sql("UPDATE lease SET holder = 'other', expires = 'infinity'");
    assert_fails(store_open(&place, &(struct store *){NULL}, &err), ERR_TRY_LATER,
                 "a controller is running");
    struct lease *lease = lease_new(&place, "this", "head2");
    struct lease_view view = {0};
    for (; !view.saw_other; clock_sleep_ms(10))
        lease_look(lease, &view);
    assert_false(view.is_held);
    assert_string_equal(view.heads, "head2");

    run_sql("UPDATE lease SET expires = now()");
    int64_t first = await_term(lease);
    assert_true(first > view.epoch);
    lease_resign(lease);
    assert_false(store_term_lasts(lease_term(lease)));
    assert_true(await_term(lease) > first);
    lease_free(lease);
}

TEST(a_term_that_has_been_overtaken_cannot_open_the_store)
{
    store_close(new_store(1));
    struct store_place late = place;
    late.term = &(struct store_term){1, INT64_MAX};
    assert_fails(store_open(&late, &(struct store *){NULL}, &err), ERR_TRY_LATER, "taken over");
}

static int make_folder(UNUSED void **state)
{
    folder = g_dir_make_tmp("drover-store-XXXXXX", NULL);
    place = store_place_at(folder, place.database);
    return folder ? 0 : -1;
}

static int remove_folder(UNUSED void **state)
{
    empty_folder();
    int result = g_rmdir(folder);
    g_free(folder);
    return result;
}

int main(void)
{
    const struct CMUnitTest both[] = {
        cmocka_unit_test(a_retired_job_is_history_and_is_not_loaded),
        cmocka_unit_test(open_steps_are_loaded_and_all_are_history),
        cmocka_unit_test(an_altered_or_missing_step_is_noticed),
        cmocka_unit_test(a_newer_foreign_or_edited_store_is_refused_untouched),
        cmocka_unit_test(a_store_goes_to_sqlite_and_back_whole),
        cmocka_unit_test(a_dump_is_of_one_instant),
        cmocka_unit_test(a_large_commit_is_read_back_in_order),
    };
    const struct CMUnitTest sqlite[] = {
        cmocka_unit_test(a_database_of_version_zero_is_migrated),
        cmocka_unit_test(damaged_files_load_whole_or_not_at_all),
        cmocka_unit_test(an_accepted_loss_reuses_no_id),
        cmocka_unit_test(what_a_dead_writer_left_in_the_log_is_synced_before_it_counts),
        cmocka_unit_test(a_commit_is_one_write_and_a_sync_unless_it_is_large),
        cmocka_unit_test(each_failed_write_or_sync_refuses_the_commit_and_spoils_nothing),
    };
    const struct CMUnitTest postgres[] = {
        cmocka_unit_test(a_writer_of_an_earlier_epoch_commits_nothing),
        cmocka_unit_test(a_writer_that_is_stuck_in_a_transaction_is_ousted),
        cmocka_unit_test(a_commit_that_is_cut_short_has_an_unknown_outcome_and_is_the_last),
        cmocka_unit_test(a_lease_is_taken_only_once_it_has_expired),
        cmocka_unit_test(a_term_that_has_been_overtaken_cannot_open_the_store),
    };
    int failures = cmocka_run_group_tests(both, make_folder, remove_folder);
    failures += cmocka_run_group_tests(sqlite, make_folder, remove_folder);
    place.database = postgres_server_start();
    if (!place.database)
        return failures;
    failures += cmocka_run_group_tests(both, make_folder, remove_folder);
    failures += cmocka_run_group_tests(postgres, make_folder, remove_folder);
    postgres_server_stop();
    return failures;
}
